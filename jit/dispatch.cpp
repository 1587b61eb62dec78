// Traps, exceptions, side exits and calls of unbound externs. A stub has saved every register, and
// will resume with whatever is left in its frame.
//
// Compiled frames need no cleaning up. To unwind is to walk them, take back the callee-saved
// registers that they saved, and return to the last one's caller with a result of zero. That caller
// is a call that catches, or the host's entry. Either already expects a call's effects.
#include "jit/dispatch.h"

#include <atomic>

#include "ir/graph/evaluate.h"
#include "jit/engine_core.h"
#include "jit/frame_walker.h"

namespace weir {
namespace {

using backend::ExitValue;
using backend::HeldRoot;
using backend::Register;
using backend::Site;
using backend::Stub;

class Dispatcher {
 public:
  Dispatcher(const EngineCore& engine, void* thread, backend::DispatchFrame& frame)
      : engine_(engine),
        convention_(engine.target.convention),
        thread_(thread),
        anchor_(engine.anchorOf(thread)),
        frame_(frame),
        walker_(engine.codeMap, frame.exit) {}

  void run(Stub reason) {
    switch (reason) {
      case Stub::Trap: return raise(walker_.site().trap);
      case Stub::CaughtTrap: return convertTrap();
      case Stub::Exit: return takeExit();
      case Stub::Unbound: return resolveCallee();
      default: return raise(TrapKind::Exception);
    }
  }

 private:
  backend::EntryFrame& entry() const {
    return *static_cast<backend::EntryFrame*>(anchor_.entryFrame);
  }

  /// Into the frame that the walk has reached.
  void resume(uintptr_t resumeAt) {
    walker_.restoreRegistersIn(frame_);
    frame_.frameBase = walker_.stackPointer();
    frame_.resumeAt = resumeAt;
  }

  void returnWith(uint64_t result) {
    resume(0);
    frame_[convention_.generalResult] = frame_[convention_.floatResult] = result;
  }

  void endCallFromHost(Trap trap) {
    while (!walker_.isAtHost()) walker_.toCaller();
    entry().hasTrapped = 1;
    anchor_.trap = trap;
    returnWith(0);
  }

  void raise(TrapKind kind) {
    const Trap trap{kind, walker_.site().line};
    if (kind != TrapKind::Exception && !engine_.hooks.onTrap) return endCallFromHost(trap);
    while (!walker_.isAtHost() && walker_.site().kind != Site::Kind::CatchingCall) {
      walker_.toCaller();
    }
    if (walker_.isAtHost()) return endCallFromHost(trap);
    if (kind == TrapKind::Exception) return returnWith(0);
    // The hook runs only once the frames are gone: after a stack overflow it needs their room.
    resume(engine_.addressOf(Stub::CaughtTrap));
    frame_[convention_.generalArguments[0]] = static_cast<uint64_t>(trap.kind);
    frame_[convention_.generalArguments[1]] = trap.line;
  }

  void convertTrap() {
    const Trap trap{static_cast<TrapKind>(frame_[convention_.generalArguments[0]]),
                    static_cast<uint32_t>(frame_[convention_.generalArguments[1]])};
    runHook({}, [&] {
      const uint64_t exception = engine_.hooks.onTrap(thread_, trap);
      if (exception != 0) anchor_.exception = exception;
    });
    anchor_.exception != 0 ? returnWith(0) : endCallFromHost(trap);
  }

  /// Lets the collector see the frames and `roots` meanwhile.
  void runHook(std::span<const HeldRoot> roots, llvm::function_ref<void()> hook) {
    entry().heldRoots = &roots;
    anchor_.exitFrame = &frame_.exit;
    hook();
    anchor_.exitFrame = nullptr;
    entry().heldRoots = nullptr;
  }

  /// A function without calls does not check the stack, yet may recurse through a hook.
  bool isOutOfStack() const {
    return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) < anchor_.stackLimit;
  }

  uint64_t bitsOf(const ExitValue& value) {
    switch (value.place) {
      case ExitValue::Place::Register: return frame_[static_cast<Register>(value.where)];
      case ExitValue::Place::Slot: return walker_.slot(value.where);
      case ExitValue::Place::Thread: return reinterpret_cast<uint64_t>(thread_);
      default: return value.where;
    }
  }

  static uint64_t zeroExtended(Type type, uint64_t bits) {
    return registerBits(type, normalize(type, bits));
  }

  void takeExit() {
    if (!engine_.hooks.onSideExit) return raise(TrapKind::Exit);
    if (isOutOfStack()) return raise(TrapKind::StackOverflow);
    const InstalledFunction& function = walker_.function();
    const backend::ExitDescription& exit = function.tables.exits[walker_.site().detail];

    llvm::SmallVector<Type, 32> types;
    llvm::SmallVector<uint64_t, 32> values(exit.values.size());
    llvm::SmallVector<HeldRoot, 16> roots;
    for (const ExitValue& value : exit.values) {
      uint64_t& word = values[types.size()] = zeroExtended(value.type, bitsOf(value));
      if (isReference(value.type)) roots.push_back({&word, value.type == Type::Narrow});
      types.push_back(value.type);
    }
    llvm::SmallVector<ExitedFrame, 4> frames;
    size_t first = 0;
    for (const auto& [id, count] : exit.frames) {
      frames.push_back({id, {types.data() + first, count}, {values.data() + first, count}});
      first += count;
    }

    uint64_t result = 0;
    runHook(roots,
            [&] { result = engine_.hooks.onSideExit(thread_, {frames, walker_.site().line}); });
    if (anchor_.exception != 0) return raise(TrapKind::Exception);
    walker_.toCaller();
    returnWith(zeroExtended(function.resultType, result));
  }

  void resolveCallee() {
    auto& cell = *std::bit_cast<backend::SymbolCell*>(frame_[convention_.callee]);
    const SharedSymbol& symbol = SymbolTable::ownerOf(cell);
    const std::optional<Symbol> declaration = symbol.declaration();
    if (engine_.hooks.onUnbound && declaration) {
      llvm::SmallVector<HeldRoot, 8> roots;
      backend::ArgumentPlaces places(convention_);
      for (const Type type : declaration->parameterTypes) {
        const auto [reg, index] = places.next(type);
        if (!isReference(type)) continue;
        roots.push_back({reg == Register::None ? walker_.stackPointer() + index : &frame_[reg],
                         type == Type::Narrow});
      }
      runHook(roots, [&] { engine_.hooks.onUnbound(thread_, symbol.name()); });
      if (anchor_.exception != 0) return raise(TrapKind::Exception);
    }
    if (std::atomic_ref(cell.entry).load() == engine_.addressOf(Stub::Unbound)) {
      return raise(TrapKind::Unbound);
    }
    resume(reinterpret_cast<uintptr_t>(symbol.stub()));
  }

  const EngineCore& engine_;
  const backend::CallingConvention& convention_;
  void* thread_;
  FrameAnchor& anchor_;
  backend::DispatchFrame& frame_;
  FrameWalker walker_;
};

}  // namespace

void dispatch(void* context, void* thread, backend::DispatchFrame* frame, Stub reason) noexcept {
  Dispatcher(*static_cast<const EngineCore*>(context), thread, *frame).run(reason);
}

}  // namespace weir
