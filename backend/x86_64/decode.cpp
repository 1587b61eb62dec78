#include <array>

#include <Zydis/Zydis.h>
#include <fmt/core.h>

#include "backend/x86_64/hooks.h"

namespace weir::backend::x86_64 {

DecodedInstruction decode(std::span<const uint8_t> code, uint32_t offset,
                          llvm::function_ref<std::string(uint32_t, uint32_t)> nameTarget) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction instruction;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
  if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, &code[offset], code.size() - offset,
                                         &instruction, operands.data()))) {
    return {1, fmt::format("db {:#x}", code[offset])};
  }
  const uint32_t end = offset + instruction.length;
  if (instruction.raw.imm[0].is_relative != 0) {
    const auto target = static_cast<uint32_t>(end + instruction.raw.imm[0].value.s);
    return {instruction.length, fmt::format("{} {}", ZydisMnemonicGetString(instruction.mnemonic),
                                            nameTarget(end, target))};
  }
  if (instruction.mnemonic == ZYDIS_MNEMONIC_NOP) return {instruction.length, "nop"};

  ZydisFormatter formatter;
  ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
  ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
  for (const auto padding : {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_FORMATTER_PROP_DISP_PADDING}) {
    ZydisFormatterSetProperty(&formatter, padding, ZYDIS_PADDING_DISABLED);
  }
  std::array<char, 128> text{};
  ZydisFormatterFormatInstruction(&formatter, &instruction, operands.data(),
                                  instruction.operand_count_visible, text.data(), text.size(),
                                  ZYDIS_RUNTIME_ADDRESS_NONE, nullptr);
  return {instruction.length, text.data()};
}

}  // namespace weir::backend::x86_64
