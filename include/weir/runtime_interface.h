// What passes between running code, compiled or interpreted, and the runtime under it.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "weir/types.h"

namespace weir {

/// A slow path. It receives the thread and the arguments of its `gc.call`, each zero-extended.
using RuntimeFunction = uint64_t (*)(void* thread, uint64_t, uint64_t, uint64_t);
inline constexpr unsigned kMaxRuntimeArguments = 3;

/// The function behind each runtime entry that a GC model names.
using RuntimeBindings = std::map<std::string, RuntimeFunction, std::less<>>;

/// Receives a live reference, never null, and returns the address to resume with.
using RootVisitor = std::function<uint64_t(uint64_t address)>;

enum class TrapKind : uint8_t {
  Null,
  Bounds,
  Divide,
  StackOverflow,
  OutOfMemory,
  Type,
  Unreachable,
  Exception,  // One that nothing caught.
  Exit,       // A side exit, with no Hooks::onSideExit.
  Unbound,    // A call of an extern function that is not bound.
};
inline constexpr std::array<std::string_view, 10> kTrapNames = {
    "null", "bounds",      "divide",    "stack-overflow", "out-of-memory",
    "type", "unreachable", "exception", "exit",           "unbound"};

struct Trap {
  TrapKind kind;
  uint32_t line;
};

/// Lives in the runtime's thread, and links it to the compiled frames on its stack.
struct FrameAnchor {
  uintptr_t stackLimit = 0;    // Set by the runtime: code traps before its frames go below this.
  void* entryFrame = nullptr;  // Where the host last entered compiled code.
  void* exitFrame = nullptr;   // Where compiled code last left for a safepoint.
  /// The exception in flight, which is a root. A C function or a hook throws by setting it.
  uint64_t exception = 0;
  /// Whether a trap ended the last call through a C entry point, and which.
  bool hasTrapped = false;
  Trap trap{};
};

/// The stack that the runtime must leave below FrameAnchor::stackLimit, on top of its own needs.
inline constexpr uintptr_t kStackReserve = 8192;

/// One function's share of a side exit.
struct ExitedFrame {
  uint64_t id;  // As written in the `exit`, or in the state of the call that was inlined.
  std::span<const Type> types;
  /// Zero-extended, floats as their bits. References stay roots while the hook runs.
  std::span<const uint64_t> values;
};

struct SideExit {
  std::span<const ExitedFrame> frames;  // The innermost first.
  uint32_t line;
};

/// How running code asks the embedder for help. Each is optional, runs on the thread that asks, and
/// may reach safepoints and call compiled code.
struct Hooks {
  /// Finishes the work of all the frames, and gives the outermost one's result.
  std::function<uint64_t(void* thread, const SideExit& exit)> onSideExit;
  /// Gives the exception that stands for a trap, once a call that catches has been found, or 0 to
  /// let the trap end the call from the host.
  std::function<uint64_t(void* thread, Trap trap)> onTrap;
  /// May bind the extern function that is being called, after which the call goes ahead.
  std::function<void(void* thread, std::string_view name)> onUnbound;
};

/// How a call from the host ended.
struct Outcome {
  uint64_t bits = 0;  // The result, zero-extended; floats as their bits. Or the uncaught exception.
  std::optional<Trap> trap;
};

}  // namespace weir
