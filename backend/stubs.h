// The code between the host, compiled functions and the runtime, and the records it fills in.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "backend/registers.h"
#include "ir/gc/runtime_interface.h"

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

/// Position-independent code, with the offset of each stub in it.
struct Stubs {
  std::vector<uint8_t> bytes;
  uint32_t enter = 0;
  uint32_t trap = 0;
  uint32_t unwind = 0;            // Ends the innermost invocation, whose trap has been recorded.
  std::vector<uint32_t> runtime;  // By entry of the model.
  std::vector<uint32_t> runtimeWithFloats;
};

}  // namespace weir::backend
