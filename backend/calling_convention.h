#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "backend/registers.h"
#include "weir/types.h"

namespace weir::backend {

/// The platform's C convention, with one callee-saved register pinned to the thread.
struct CallingConvention {
  llvm::ArrayRef<Register> generalArguments;
  llvm::ArrayRef<Register> floatArguments;
  Register generalResult;
  Register floatResult;
  Register thread;

  Register resultOf(Type type) const { return isFloat(type) ? floatResult : generalResult; }
};

/// Hands out the places of a call's arguments, from the first to the last.
class ArgumentPlaces {
 public:
  struct Place {
    Register reg;    // None for an argument on the stack.
    uint32_t index;  // Among the registers of its class, or among the 8-byte stack slots.
  };

  explicit ArgumentPlaces(const CallingConvention& convention) : convention_(convention) {}

  Place next(Type type) {
    const llvm::ArrayRef<Register> registers =
        isFloat(type) ? convention_.floatArguments : convention_.generalArguments;
    uint32_t& used = isFloat(type) ? floats_ : generals_;
    if (used == registers.size()) return {Register::None, stackSlots_++};
    const uint32_t index = used++;
    return {registers[index], index};
  }
  uint32_t stackSlots() const { return stackSlots_; }

 private:
  const CallingConvention& convention_;
  uint32_t generals_ = 0;
  uint32_t floats_ = 0;
  uint32_t stackSlots_ = 0;
};

}  // namespace weir::backend
