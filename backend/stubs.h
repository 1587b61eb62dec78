// The code between the host, compiled functions and the runtime, and the records it fills in.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "backend/registers.h"
#include "weir/runtime_interface.h"

namespace weir::backend {

/// One call from the host. FrameAnchor::entryFrame points to the innermost.
struct Invocation {
  static constexpr size_t kMostRegisterArguments = 8;

  const void* code = nullptr;
  std::array<uint64_t, kMostRegisterArguments> generalArguments{};
  std::array<uint64_t, kMostRegisterArguments> floatArguments{};
  const uint64_t* stackArguments = nullptr;
  uint64_t stackArgumentCount = 0;

  uint64_t generalResult = 0;
  uint64_t floatResult = 0;
  uintptr_t trapReturnAddress = 0;  // 0 unless it trapped.
  uintptr_t hostStackPointer = 0;
  FrameAnchor outer;  // The anchor as it was before this call.
};

using EnterFunction = void (*)(void* thread, Invocation* invocation);

/// What a stub leaves at a safepoint, just below its caller's stack pointer. The collector updates
/// registers here. FrameAnchor::exitFrame points to it.
struct ExitFrame {
  std::array<uint64_t, kRegistersPerClass> generalRegisters;
  uintptr_t returnAddress;
};

/// Elements have 1, 2, 4 or 8 bytes, and each size has a stub to fill and one to copy. They take C
/// arguments, never reach a safepoint, and keep all registers but a few that the target names.
/// Addresses are aligned to the element's size, and counts are in elements.
inline constexpr unsigned kElementSizes = 4;
using FillFunction = void (*)(void* to, uint64_t value, size_t count);
using CopyFunction = void (*)(void* to, const void* from, size_t count);

/// Instructions among the stubs, for listings.
struct Routine {
  std::string name;
  uint32_t offset;
  uint32_t end;
};

/// Position-independent code, with the offset of each stub in it.
struct Stubs {
  std::vector<uint8_t> bytes;
  uint32_t enter = 0;
  uint32_t trap = 0;
  uint32_t unwind = 0;            // Ends the innermost invocation, whose trap has been recorded.
  std::vector<uint32_t> runtime;  // By entry of the model.
  std::vector<uint32_t> runtimeWithFloats;
  std::array<uint32_t, kElementSizes> fill{};  // By log2 of the element's size.
  std::array<uint32_t, kElementSizes> copy{};
  std::vector<Routine> routines;  // Those that fill and copy.
};

}  // namespace weir::backend
