#include "ir/graph/evaluate.h"
#include "jit/engine_core.h"

namespace weir {
namespace {

/// One thread's view of an engine's code.
class CodeOfEngine final : public backend::SimulatedCode {
 public:
  CodeOfEngine(const EngineCore& engine, const FrameAnchor& anchor)
      : engine_(engine), anchor_(anchor) {}

  bool contains(uintptr_t address) const override {
    return engine_.codeMap.codeAt(address) != nullptr;
  }
  uintptr_t siteFaultingAt(uintptr_t pc) const override {
    return engine_.codeMap.siteFaultingAt(pc);
  }
  uintptr_t addressOf(backend::Stub stub) const override { return engine_.addressOf(stub); }

  llvm::ArrayRef<Type> argumentTypesAt(uintptr_t returnAddress) const override {
    // A stub that leaves an exit frame calls on behalf of the code that called it.
    if (const auto* exit = static_cast<const backend::ExitFrame*>(anchor_.exitFrame)) {
      returnAddress = exit->returnAddress;
    }
    const InstalledFunction* function = engine_.codeMap.find(returnAddress);
    if (function == nullptr) return {};
    const uint32_t signature = function->siteReturningTo(returnAddress)->detail;
    if (signature == backend::Site::kNoDetail) return {};
    return function->tables.signatures[signature];
  }

 private:
  const EngineCore& engine_;
  const FrameAnchor& anchor_;
};

}  // namespace

Outcome CompiledModule::invoke(void* thread, FunctionId function,
                               std::span<const uint64_t> arguments) const {
  const InstalledFunction& callee = functions_[indexOf(function)];
  assert(arguments.size() == callee.parameterTypes.size());
  backend::Invocation invocation{.code = callee.code.data()};
  llvm::SmallVector<uint64_t, 8> stack;
  backend::ArgumentPlaces places(engine_.target.convention);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Type type = callee.parameterTypes[i];
    const uint64_t bits = registerBits(type, normalize(type, arguments[i]));
    if (const auto place = places.next(type); place.reg == backend::Register::None) {
      stack.push_back(bits);
    } else {
      (isFloat(type) ? invocation.floatArguments : invocation.generalArguments)[place.index] = bits;
    }
  }
  invocation.stackArguments = stack.data();
  invocation.stackArgumentCount = stack.size();

  FrameAnchor& anchor = engine_.anchorOf(thread);
  const Trap earlierTrap = anchor.trap;
  backend::EntryFrame entry{anchor.entryFrame, std::exchange(anchor.exitFrame, nullptr)};
  anchor.entryFrame = &entry;
  anchor.exception = 0;
  if (engine_.simulator) {
    engine_.simulator->enter(CodeOfEngine(engine_, anchor), thread, invocation, anchor.stackLimit);
  } else {
    std::bit_cast<backend::EnterFunction>(engine_.addressOf(backend::Stub::Enter))(thread,
                                                                                   &invocation);
  }
  anchor.entryFrame = entry.outerEntry;
  anchor.exitFrame = entry.outerExit;

  if (entry.hasTrapped != 0) {
    return {std::exchange(anchor.exception, 0), std::exchange(anchor.trap, earlierTrap)};
  }
  const Type type = callee.resultType;
  if (type == Type::Void) return {};
  const uint64_t bits = isFloat(type) ? invocation.floatResult : invocation.generalResult;
  return {registerBits(type, normalize(type, bits)), std::nullopt};
}

}  // namespace weir
