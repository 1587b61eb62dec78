#pragma once

#include <array>
#include <vector>

#include "passes/regalloc/liveness.h"

namespace weir::regalloc {

/// Which value each register holds at one point. A live value that is in no register is at home.
class RegisterFile {
 public:
  /// A saved entry.
  struct Held {
    ValueId value;
    Register reg;
    bool isAtHome;
  };

  explicit RegisterFile(size_t valueCount) : registers_(valueCount, Register::None) {}

  RegisterSet occupied() const { return occupied_; }
  ValueId holder(Register reg) const { return holders_[indexOf(reg)]; }
  Register registerOf(ValueId value) const { return registers_[value]; }
  Location locationOf(ValueId value) const {
    const Register reg = registers_[value];
    return reg == Register::None ? Location::homeOf(value) : Location::in(reg);
  }
  /// Whether the register's value is also at home, so that dropping it needs no store.
  bool isAtHome(Register reg) const { return atHome_.contains(reg); }
  void forgetHome(Register reg) { atHome_.remove(reg); }

  void assign(Register reg, ValueId value, bool isAtHome) {
    holders_[indexOf(reg)] = value;
    registers_[value] = reg;
    occupied_.add(reg);
    if (isAtHome) atHome_.add(reg);
  }
  void release(Register reg) {
    registers_[holder(reg)] = Register::None;
    occupied_.remove(reg);
    atHome_.remove(reg);
  }
  void transfer(Register from, Register to) {
    const Held held{holder(from), to, isAtHome(from)};
    release(from);
    assign(to, held.value, held.isAtHome);
  }

  Span saveTo(std::vector<Held>& saved) const {
    const auto first = static_cast<uint32_t>(saved.size());
    for (const Register reg : occupied_) saved.push_back({holder(reg), reg, isAtHome(reg)});
    return {first, static_cast<uint32_t>(saved.size())};
  }
  void restore(llvm::ArrayRef<Held> saved) {
    for (const Register reg : occupied_) release(reg);
    for (const Held& held : saved) assign(held.reg, held.value, held.isAtHome);
  }

 private:
  std::array<ValueId, backend::kRegisterCount> holders_{};
  IdVector<ValueId, Register> registers_;
  RegisterSet occupied_;
  RegisterSet atHome_;
};

}  // namespace weir::regalloc
