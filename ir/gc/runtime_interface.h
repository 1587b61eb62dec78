// What passes between running code, compiled or interpreted, and the runtime under it.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace weir {

/// A slow path. It receives the thread and the arguments of its `gc.call`, each zero-extended.
using RuntimeFunction = uint64_t (*)(void* thread, uint64_t, uint64_t, uint64_t);
inline constexpr unsigned kMaxRuntimeArguments = 3;

/// The function behind each runtime entry that a GC model names.
using RuntimeBindings = std::map<std::string, RuntimeFunction, std::less<>>;

/// Receives a live reference, never null, and returns the address to resume with.
using RootVisitor = std::function<uint64_t(uint64_t address)>;

/// Lives in the runtime's thread, and links it to the compiled frames on its stack.
struct FrameAnchor {
  uintptr_t stackLimit = 0;    // Set by the runtime: code traps before its frames go below this.
  void* entryFrame = nullptr;  // Where the host last entered compiled code.
  void* exitFrame = nullptr;   // Where compiled code last left for a safepoint.
};

/// The stack that the runtime must leave below FrameAnchor::stackLimit, on top of its own needs.
inline constexpr uintptr_t kStackReserve = 8192;

enum class TrapKind : uint8_t { Null, Bounds, Divide, StackOverflow, OutOfMemory, Type };
inline constexpr std::array<std::string_view, 6> kTrapNames = {
    "null", "bounds", "divide", "stack-overflow", "out-of-memory", "type"};

struct Trap {
  TrapKind kind;
  uint32_t line;
};

/// How a call from the host ended.
struct Outcome {
  uint64_t bits = 0;  // The result, zero-extended; floats as their bit pattern.
  std::optional<Trap> trap;
};

}  // namespace weir
