// What code refers to outside itself, and what it hands over when it leaves.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <llvm/ADT/SmallVector.h>

#include "weir/types.h"

namespace weir::backend {

/// The stubs that every model has. stubs.h says what each does.
enum class Stub : uint8_t {
  Trap,
  Throw,
  CaughtTrap,
  Exit,
  Unbound,
  Fault,
  CallHost,
  CallBoundHost,
  Enter,
};
inline constexpr std::array<std::string_view, 9> kStubNames = {
    "trap",  "throw",     "caught_trap",     "exit", "unbound",
    "fault", "call_host", "call_bound_host", "enter"};

/// Something that code calls, or takes the address of.
struct Symbol {
  enum class Kind : uint8_t {
    Function,           // By FunctionId.
    Declared,           // By SymbolId: the stub of an extern, or the storage of a global.
    Runtime,            // The stub of a runtime entry.
    RuntimeWithFloats,  // The same, also preserving the float registers.
    Fill,               // By log2 of the element's size.
    Copy,
    Stub,
    // The rest are the host's, and may lie anywhere. Only stubs refer to the last three.
    Remainder,   // `fmodf` for 0 and `fmod` for 1.
    Entry,       // The RuntimeFunction behind a runtime entry.
    Dispatcher,  // A DispatchFunction.
    Context,     // Its first argument.
  };
  Kind kind;
  uint32_t index = 0;

  static Symbol of(Stub stub) { return {Kind::Stub, static_cast<uint32_t>(stub)}; }
  bool isInHost() const { return kind >= Kind::Remainder; }
  auto operator<=>(const Symbol&) const = default;
};

/// Instructions that are completed once the code has an address.
struct Relocation {
  enum class Kind : uint8_t {
    /// R_X86_64_PLT32 with addend -4, or R_AARCH64_CALL26; at `end` - 4.
    Call,
    /// A load of the symbol's address from a cell, which a linker may relax.
    /// R_X86_64_REX_GOTPCRELX with addend -4 at `end` - 4; or R_AARCH64_ADR_GOT_PAGE at `end` - 8
    /// and R_AARCH64_LD64_GOT_LO12_NC at `end` - 4.
    Address,
  };
  uint32_t end;  // The offset after the instructions.
  Kind kind;
  Symbol symbol;
};

/// What a Call instruction calls.
struct Callee {
  std::optional<Symbol> symbol;  // None if its address is in CallingConvention::callee.
  bool catches = false;
  uint32_t stackWords = 0;
  /// Only where a simulator needs them to pass the arguments on to a C function of its host.
  std::vector<Type> argumentTypes;
};

/// One value of a side exit. The exit moves nothing: it says where each value is.
struct ExitValue {
  enum class Place : uint8_t {
    Operand,  // Until emission, which finds its register or slot.
    Register,
    Slot,  // By offset from the frame's base.
    Constant,
    Thread,
  };
  Type type;
  Place place;
  int64_t where;
};

struct ExitDescription {
  struct Frame {
    uint64_t id;
    uint32_t valueCount;
  };
  llvm::SmallVector<Frame, 2> frames;  // The innermost first.
  std::vector<ExitValue> values;       // Frame after frame.
};

}  // namespace weir::backend
