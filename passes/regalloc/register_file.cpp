#include "passes/regalloc/register_file.h"

namespace weir::regalloc {

RegisterFile::RegisterFile(size_t valueCount, size_t expectedSnapshots)
    : registers_(valueCount, Register::None), saved_(1) {
  saved_.reserve(expectedSnapshots + 1);
}

// Written so that it compiles to a few vector instructions.
uint32_t RegisterFile::differences(const Bank& a, const Bank& b) {
  static constexpr auto kBits = [] {
    std::array<uint32_t, kBankSize> bits{};
    for (unsigned i = 0; i < kBankSize; ++i) bits[i] = 1U << i;
    return bits;
  }();
  uint32_t found = 0;
#pragma GCC unroll 1
  for (unsigned i = 0; i < kBankSize; ++i) found |= choose(a[i] != b[i], kBits[i], 0U);
  return found;
}

RegisterFile::Snapshot RegisterFile::save() {
  Snapshot snapshot{occupied_, atHome_};
  for (unsigned bank = 0; bank < kBankCount; ++bank) {
    if (!touches(occupied_, bank)) continue;
    uint32_t& last = lastSaved_[bank];
    const bool isNew = differences(banks_[bank], saved_[last]) != 0;
    snapshot.banks[bank] = last = choose(isNew, static_cast<uint32_t>(saved_.size()), last);
    saved_.pushIf(isNew, banks_[bank]);
  }
  return snapshot;
}

RegisterSet RegisterFile::changedSince(const Snapshot& snapshot) const {
  uint64_t changed = 0;
  for (unsigned bank = 0; bank < kBankCount; ++bank) {
    if (!touches(occupied_ | snapshot.occupied, bank)) continue;
    changed |= uint64_t{differences(banks_[bank], saved_[snapshot.banks[bank]])}
               << (bank * kBankSize);
  }
  return RegisterSet(changed);
}

void RegisterFile::restore(const Snapshot& snapshot) {
  const RegisterSet changed = changedSince(snapshot);
  for (const Register reg : changed) registers_[holder(reg)] = Register::None;
  for (const Register reg : changed) {
    setHolder(reg, holderIn(snapshot, reg));
    registers_[holder(reg)] = reg;
  }
  registers_[ValueId::None] = Register::None;
  occupied_ = snapshot.occupied;
  atHome_ = snapshot.atHome;
}

}  // namespace weir::regalloc
