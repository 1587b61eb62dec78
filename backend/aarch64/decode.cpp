#include <string_view>

#include <aarch64/decoder-aarch64.h>
#include <aarch64/disasm-aarch64.h>

#include "backend/aarch64/hooks.h"

namespace weir::backend::aarch64 {
namespace {

namespace a64 = vixl::aarch64;

class Disassembler {
 public:
  Disassembler() { decoder_.AppendVisitor(&text_); }

  std::string_view textOf(const a64::Instruction* instruction) {
    decoder_.Decode(instruction);
    return text_.GetOutput();
  }

 private:
  a64::Decoder decoder_;
  a64::Disassembler text_;
};

}  // namespace

DecodedInstruction decode(std::span<const uint8_t> code, uint32_t offset,
                          llvm::function_ref<std::string(uint32_t, uint32_t)> nameTarget) {
  // VIXL takes far longer to build its tables than to decode a function.
  thread_local Disassembler disassembler;
  const auto* instruction = reinterpret_cast<const a64::Instruction*>(&code[offset]);
  std::string text(disassembler.textOf(instruction));
  if (instruction->IsImmBranch() || instruction->IsPCRelAddressing()) {
    const auto* target = reinterpret_cast<const uint8_t*>(instruction->GetImmPCOffsetTarget());
    text.resize(text.rfind('#'));
    text += nameTarget(offset + a64::kInstructionSize, static_cast<uint32_t>(target - code.data()));
  }
  return {a64::kInstructionSize, std::move(text)};
}

}  // namespace weir::backend::aarch64
