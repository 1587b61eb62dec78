#include "jit/elf/call_frames.h"

#include <array>

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Support/LEB128.h>

namespace weir::elf {

namespace dwarf = llvm::dwarf;
using backend::FrameDescription;
using backend::kWordSize;
using backend::Register;

// The common entry holds the state just after a call.
CallFrames::CallFrames(const backend::ElfFacts& facts, Addresses addresses, Bytes& out)
    : facts_(facts), addresses_(addresses), out_(out) {
  constexpr uint8_t kVersion = 1;
  constexpr uint8_t kMinusOneWord = 0x78;  // As a signed LEB128.
  const uint8_t encoding = addresses == Addresses::Absolute64
                               ? dwarf::DW_EH_PE_absptr
                               : dwarf::DW_EH_PE_pcrel | dwarf::DW_EH_PE_sdata4;
  out.add(uint64_t{0});  // The length, and the id of a common entry.
  out.add(kVersion);
  out.addString("zR");
  out.add(std::array<uint8_t, 5>{1, kMinusOneWord, facts.dwarfReturnAddress, sizeof(encoding),
                                 encoding});
  addOperation(dwarf::DW_CFA_def_cfa,
               {facts.dwarfStackPointer, facts.callPushesReturnAddress ? uint64_t{kWordSize} : 0});
  if (facts.callPushesReturnAddress)
    addOperation(dwarf::DW_CFA_offset_extended, {facts.dwarfReturnAddress, 1});
  closeEntry(0);
}

size_t CallFrames::add(const FrameDescription& frame, size_t codeSize) {
  const size_t start = out_.size();
  out_.add(uint32_t{0});
  out_.add(static_cast<uint32_t>(out_.size()));  // Back to the common entry.
  const size_t address = out_.size();
  if (addresses_ == Addresses::Absolute64) {
    out_.add(std::array<uint64_t, 2>{0, codeSize});
  } else {
    out_.add(std::array<uint32_t, 2>{0, static_cast<uint32_t>(codeSize)});
  }
  addNumber(0);

  const auto numberOf = [this](Register reg, uint32_t ifNone) {
    return reg == Register::None ? ifNone : facts_.dwarfNumber(reg);
  };
  FrameDescription::Row before;
  for (const FrameDescription::Row& row : frame.rows) {
    addOperation(dwarf::DW_CFA_advance_loc4, {});
    out_.add(row.offset - before.offset);
    addOperation(dwarf::DW_CFA_def_cfa,
                 {numberOf(row.anchor, facts_.dwarfStackPointer), row.frameSize});
    for (size_t i = std::min(before.savedCount, row.savedCount);
         i < std::max(before.savedCount, row.savedCount); ++i) {
      const uint32_t number = numberOf(frame.saved[i].reg, facts_.dwarfReturnAddress);
      if (i < row.savedCount) {
        addOperation(dwarf::DW_CFA_offset_extended,
                     {number, static_cast<uint64_t>(-frame.saved[i].offset / kWordSize)});
      } else {
        addOperation(dwarf::DW_CFA_restore_extended, {number});
      }
    }
    before = row;
  }
  closeEntry(start);
  return address;
}

void CallFrames::addNumber(uint64_t value) {
  std::array<uint8_t, 10> bytes{};
  out_.append(std::span(bytes).first(llvm::encodeULEB128(value, bytes.data())));
}

void CallFrames::addOperation(uint8_t operation, std::initializer_list<uint64_t> operands) {
  out_.add(operation);
  for (const uint64_t operand : operands) addNumber(operand);
}

// Zero is the operation that does nothing.
void CallFrames::closeEntry(size_t start) {
  out_.set(start, static_cast<uint32_t>(out_.align(kWordSize) - start - sizeof(uint32_t)));
}

}  // namespace weir::elf
