#pragma once

#include <array>

#include "passes/regalloc/liveness.h"

namespace weir::regalloc {

/// Which value each register holds at one point. A live value that is in no register is at home.
///
/// Neighbouring blocks differ in few registers, so going back to a snapshot touches only those.
class RegisterFile {
  static constexpr unsigned kBankSize = 16;
  static constexpr unsigned kBankCount = backend::kRegisterCount / kBankSize;

 public:
  struct Snapshot {
    RegisterSet occupied;
    RegisterSet atHome;
    std::array<uint32_t, kBankCount> banks{};
  };

  RegisterFile(size_t valueCount, size_t expectedSnapshots);

  RegisterSet occupied() const { return occupied_; }
  /// The registers whose values are also at home, so that dropping one needs no store.
  RegisterSet atHome() const { return atHome_; }
  bool isAtHome(Register reg) const { return atHome_.contains(reg); }
  ValueId holder(Register reg) const { return banks_[bankOf(reg)][indexOf(reg) % kBankSize]; }
  Register registerOf(ValueId value) const { return registers_[value]; }
  Location locationOf(ValueId value) const {
    const Register reg = registers_[value];
    return {reg, choose(reg == Register::None, value, ValueId::None)};
  }
  void forgetHome(Register reg) { atHome_.remove(reg); }

  void assign(Register reg, ValueId value, bool isAtHome) {
    setHolder(reg, value);
    registers_[value] = reg;
    occupied_.add(reg);
    atHome_ = atHome_ | onlyIf(isAtHome, reg);
  }
  void release(Register reg) {
    registers_[holder(reg)] = Register::None;
    setHolder(reg, ValueId::None);
    occupied_.remove(reg);
    atHome_.remove(reg);
  }
  void transfer(Register from, Register to) {
    const ValueId value = holder(from);
    const bool wasAtHome = isAtHome(from);
    release(from);
    assign(to, value, wasAtHome);
  }

  Snapshot save();
  void restore(const Snapshot& snapshot);
  /// The registers that hold something else now, if anything.
  RegisterSet changedSince(const Snapshot& snapshot) const;
  ValueId holderIn(const Snapshot& snapshot, Register reg) const {
    return saved_[snapshot.banks[bankOf(reg)]][indexOf(reg) % kBankSize];
  }

  static RegisterSet onlyIf(bool isWanted, Register reg) {
    return RegisterSet(static_cast<uint64_t>(isWanted) << (indexOf(reg) % backend::kRegisterCount));
  }

 private:
  using Bank = std::array<ValueId, kBankSize>;

  static unsigned bankOf(Register reg) { return indexOf(reg) / kBankSize; }
  static bool touches(RegisterSet registers, unsigned bank) {
    return !(registers & RegisterSet(((uint64_t{1} << kBankSize) - 1) << (bank * kBankSize)))
                .empty();
  }
  static uint32_t differences(const Bank& a, const Bank& b);
  void setHolder(Register reg, ValueId value) {
    banks_[bankOf(reg)][indexOf(reg) % kBankSize] = value;
  }

  std::array<Bank, kBankCount> banks_{};
  IdVector<ValueId, Register> registers_;
  RegisterSet occupied_;
  RegisterSet atHome_;
  PlainVector<Bank> saved_;  // The first is empty.
  std::array<uint32_t, kBankCount> lastSaved_{};
};

}  // namespace weir::regalloc
