#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "backend/registers.h"
#include "weir/types.h"

namespace weir::backend {

/// The platform's C convention.
struct CallingConvention {
  llvm::ArrayRef<Register> generalArguments;
  llvm::ArrayRef<Register> floatArguments;
  Register generalResult;
  Register floatResult;
  // Two caller-saved registers that hold no argument, and that no linker's veneer touches.
  Register callee;      // The target of an indirect call, or the cell of an extern.
  Register stackWords;  // For Stub::CallHost: how many arguments are on the stack.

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

/// What a value that comes from C must be zero-extended from: U8, I32, or Void if nothing.
constexpr Type extendedFrom(Type type, unsigned referenceShift) {
  if (type == Type::Bool) return Type::U8;
  const bool is32 = type == Type::I32 || (type == Type::Narrow && referenceShift == 2);
  return is32 ? Type::I32 : Type::Void;
}

/// The way of an argument through a C entry point, which takes the thread before the others.
struct ForwardedArgument {
  ArgumentPlaces::Place from;
  ArgumentPlaces::Place to;
  Type extension;  // See extendedFrom().
};

/// Calls `forward` for each, and gives the number of stack slots that they go to. An argument only
/// ever takes the register of an earlier one, so none is overwritten before it has moved.
template <typename Forward>
uint32_t forwardArguments(const CallingConvention& convention, llvm::ArrayRef<Type> types,
                          unsigned referenceShift, Forward forward) {
  ArgumentPlaces from(convention);
  ArgumentPlaces to(convention);
  from.next(Type::Ptr);
  for (const Type type : types) {
    forward(ForwardedArgument{from.next(type), to.next(type), extendedFrom(type, referenceShift)});
  }
  return to.stackSlots();
}

}  // namespace weir::backend
