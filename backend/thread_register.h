#pragma once

#include "backend/registers.h"

namespace weir::backend {

/// The callee-saved register that a model pins to the thread. A target's tables are written for its
/// usual one, which takes over whatever they say of the chosen one.
struct ThreadRegister {
  Register chosen;
  Register usual;

  constexpr Register adapt(Register reg) const { return reg == chosen ? usual : reg; }
  constexpr RegisterSet adapt(RegisterSet set) const {
    return set.contains(chosen) ? (set - RegisterSet{chosen}) | RegisterSet{usual} : set;
  }
  constexpr RegisterFacts adapt(const RegisterFacts& facts) const {
    return {adapt(facts.allocatable), adapt(facts.calleeSaved), facts.scratch};
  }
};

}  // namespace weir::backend
