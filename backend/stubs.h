// The code between the host, compiled functions and the runtime, and the records it fills in.
//
// Enter          An EnterFunction: calls compiled code with the arguments of an Invocation.
// CallHost       Calls the C function in CallingConvention::callee behind an ExitFrame, with a copy
//                of the stack arguments. If that leaves an exception, goes on to Throw.
// CallBoundHost  The same for the function and the count in a SymbolCell.
// Trap, Throw, CaughtTrap, Exit, Unbound
//                Save every register in a DispatchFrame, call the DispatchFunction, and resume as
//                the frame then says. So unwinding and hooks are written once, in C++.
// Fault          Where a failed implicit null check is sent, with its site's address in
//                CallingConvention::callee. It acts as if that site had called Trap.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "backend/object_code.h"

namespace weir::backend {

/// A reference that a stopped thread keeps outside its frames.
struct HeldRoot {
  uint64_t* word;
  bool isNarrow;
};

/// One call from the host. FrameAnchor::entryFrame points to the innermost.
struct EntryFrame {
  void* outerEntry = nullptr;  // The anchor's two links, as they were before this call.
  void* outerExit = nullptr;
  const std::span<const HeldRoot>* heldRoots = nullptr;  // While a hook runs.
  uint64_t hasTrapped = 0;
};

struct Invocation {
  static constexpr size_t kMostRegisterArguments = 8;

  const void* code = nullptr;
  std::array<uint64_t, kMostRegisterArguments> generalArguments{};
  std::array<uint64_t, kMostRegisterArguments> floatArguments{};
  const uint64_t* stackArguments = nullptr;
  uint64_t stackArgumentCount = 0;

  uint64_t generalResult = 0;
  uint64_t floatResult = 0;
};

using EnterFunction = void (*)(void* thread, Invocation* invocation);

/// What a stub leaves at a safepoint, just below its caller's stack pointer. The collector updates
/// registers here. FrameAnchor::exitFrame points to it.
struct ExitFrame {
  std::array<uint64_t, kRegistersPerClass> generalRegisters;
  uintptr_t returnAddress;
};

/// Where the stub left a general register, from the base of its frame.
constexpr int32_t exitFrameOffset(Register reg) {
  return static_cast<int32_t>((indexOf(reg) * kWordSize) - sizeof(ExitFrame));
}

struct DispatchFrame {
  /// Code resumes with these registers, as if a callee whose frame has this base returned. If
  /// `resumeAt` is not 0, it goes there instead, as if the call had been to there.
  uint64_t* frameBase;
  uintptr_t resumeAt;
  std::array<uint64_t, kRegistersPerClass> floatRegisters;
  ExitFrame exit;

  uint64_t& operator[](Register reg) {
    auto& registers = classOf(reg) == RegisterClass::Float ? floatRegisters : exit.generalRegisters;
    return registers[hardwareNumber(reg)];
  }
};

constexpr int32_t dispatchFrameOffset(Register reg) {
  if (classOf(reg) == RegisterClass::General) return exitFrameOffset(reg);
  return exitFrameOffset(generalRegister(hardwareNumber(reg))) -
         static_cast<int32_t>(sizeof(DispatchFrame::floatRegisters));
}

using DispatchFunction = void (*)(void* context, void* thread, DispatchFrame* frame, Stub reason);

/// The data of an extern or a global. An extern's stub puts the address of its cell in
/// CallingConvention::callee, and jumps to `entry`.
struct SymbolCell {
  uintptr_t entry;
  uintptr_t hostFunction;  // These two are for Stub::CallBoundHost.
  uint64_t stackWords;
  uint64_t value;  // Of a global.
  void* owner;
};

/// Elements have 1, 2, 4 or 8 bytes, and each size has a stub to fill and one to copy. They take C
/// arguments, never reach a safepoint, and keep all registers but a few that the target names.
/// Addresses are aligned to the element's size, and counts are in elements.
inline constexpr unsigned kElementSizes = 4;
using FillFunction = void (*)(void* to, uint64_t value, size_t count);
using CopyFunction = void (*)(void* to, const void* from, size_t count);

/// Instructions among the stubs, for listings and debuggers.
struct Routine {
  std::string name;
  uint32_t offset;
  uint32_t end;
  FrameDescription frame{};  // Its offsets are from the routine's.
};

/// Position-independent code, with the offset of each stub in it.
struct Stubs {
  std::vector<uint8_t> bytes;
  std::vector<Relocation> relocations;               // The addresses of the host's symbols.
  std::array<uint32_t, kStubNames.size()> common{};  // By Stub.
  std::vector<uint32_t> runtime;                     // By entry of the model.
  std::vector<uint32_t> runtimeWithFloats;
  std::array<uint32_t, kElementSizes> fill{};  // By log2 of the element's size.
  std::array<uint32_t, kElementSizes> copy{};
  std::vector<Routine> routines;         // Those that fill and copy.
  std::vector<Routine> linkageRoutines;  // The others.
  /// Each extern gets a copy of this, whose one relocation is the address of its cell.
  ObjectCode externStub;

  /// For a symbol that is one of the stubs.
  uint32_t offsetOf(Symbol symbol) const {
    switch (symbol.kind) {
      case Symbol::Kind::Runtime: return runtime[symbol.index];
      case Symbol::Kind::RuntimeWithFloats: return runtimeWithFloats[symbol.index];
      case Symbol::Kind::Fill: return fill[symbol.index];
      case Symbol::Kind::Copy: return copy[symbol.index];
      default: return common[symbol.index];
    }
  }
};

}  // namespace weir::backend
