#include "jit/engine.h"

#include <algorithm>

#include <fmt/core.h>
#include <llvm/Support/MathExtras.h>

#include "backend/cpu_models.h"
#include "ir/graph/evaluate.h"
#include "ir/name_table.h"
#include "jit/code_memory.h"
#include "jit/frame_walker.h"
#include "jit/generate_code.h"
#include "jit/null_faults.h"
#include "jit/targets.h"

namespace weir {

struct Engine::State {
  const GcModel& model;
  const backend::Target& target;
  backend::Cpu cpu;
  std::unique_ptr<CodeMemory> memory;
  std::unique_ptr<backend::Simulator> simulator;  // Null if the host runs the code.
  backend::Stubs stubs;
  const uint8_t* stubCode;
  CodeMap codeMap;

  FrameAnchor& anchorOf(void* thread) const {
    return *reinterpret_cast<FrameAnchor*>(static_cast<char*>(thread) + model.thread.anchor);
  }

  const uint8_t* addressOf(backend::Symbol symbol,
                           std::span<const InstalledFunction> module) const {
    using Kind = backend::Symbol::Kind;
    switch (symbol.kind) {
      case Kind::Function: return module[symbol.index].code.data();
      case Kind::Runtime: return stubCode + stubs.runtime[symbol.index];
      case Kind::RuntimeWithFloats: return stubCode + stubs.runtimeWithFloats[symbol.index];
      case Kind::Fill: return stubCode + stubs.fill[symbol.index];
      case Kind::Copy: return stubCode + stubs.copy[symbol.index];
      case Kind::Trap: break;
    }
    return stubCode + stubs.trap;
  }
};

absl::StatusOr<std::unique_ptr<Engine>> Engine::create(const GcModel& model,
                                                       const RuntimeBindings& bindings,
                                                       backend::Cpu cpu) {
  const auto found = targetFor(cpu.architecture());
  if (!found.ok()) return found.status();
  const backend::Target& target = **found;
  const bool isForeign = cpu.architecture() != backend::kHostArchitecture;
  if (isForeign && target.createSimulator == nullptr) {
    return absl::UnimplementedError(fmt::format(
        "this host cannot run {} code", nameIn(backend::kArchitectureNames, cpu.architecture())));
  }
  if (cpu.architecture() == backend::kHostArchitecture) {
    if (absl::Status status = backend::checkRunsOn(cpu, hostCpu()); !status.ok()) return status;
  }
  std::vector<RuntimeFunction> entries;
  for (const RuntimeEntry& entry : model.entries) {
    const auto binding = bindings.find(entry.name);
    if (binding == bindings.end()) {
      return absl::InvalidArgumentError(fmt::format("runtime entry '{}' is not bound", entry.name));
    }
    entries.push_back(binding->second);
  }
  if (model.nullGuardSize != 0 && !isForeign) installNullFaultHandler();
  absl::StatusOr<std::unique_ptr<CodeMemory>> memory = CodeMemory::create(target.callReach);
  if (!memory.ok()) return memory.status();
  backend::Stubs stubs = target.emitStubs(model, entries, cpu);
  const auto code = (*memory)->allocate(stubs.bytes.size());
  if (!code.ok()) return code.status();
  (*memory)->write(*code, stubs.bytes);
  auto simulator = isForeign ? target.createSimulator((*memory)->all()) : nullptr;
  return std::unique_ptr<Engine>(new Engine(std::unique_ptr<State>(new State{model,
                                                                             target,
                                                                             cpu,
                                                                             *std::move(memory),
                                                                             std::move(simulator),
                                                                             std::move(stubs),
                                                                             code->data(),
                                                                             {}})));
}

Engine::Engine(std::unique_ptr<State> state) : state_(std::move(state)) {}

Engine::~Engine() = default;

absl::StatusOr<std::unique_ptr<CompiledModule>> Engine::compile(Module& module,
                                                                const CompileOptions& options) {
  if (&module.model() != &state_->model) {
    return absl::InvalidArgumentError("the module was made for another engine's GC model");
  }
  auto objects = generateCode(module, state_->target, state_->cpu, options);
  if (!objects.ok()) return objects.status();

  const PhaseTimes::Scope scope(options.pipeline.times, "install");
  const auto paddedSize = [](const backend::ObjectCode& object) {
    return llvm::alignTo(object.bytes.size(), backend::ObjectCode::kAlignment);
  };
  size_t size = 0;
  for (const backend::ObjectCode& object : *objects) size += paddedSize(object);
  const auto memory = state_->memory->allocate(size);
  if (!memory.ok()) return memory.status();
  std::unique_ptr<CompiledModule> compiled(new CompiledModule(*this));
  compiled->memory_ = *memory;

  std::vector<InstalledFunction>& functions = compiled->functions_;
  functions.reserve(objects->size());
  size_t offset = 0;
  for (const FunctionId id : module.functionIds()) {
    backend::ObjectCode& object = (*objects)[indexOf(id)];
    functions.push_back({memory->subspan(offset, object.bytes.size()), object.hotSize,
                         std::move(object.tables), module[id].parameterTypes().vec(),
                         module[id].resultType()});
    offset += paddedSize(object);
  }
  for (size_t i = 0; i < functions.size(); ++i) {
    backend::ObjectCode& object = (*objects)[i];
    for (const auto& [returnOffset, symbol] : object.relocations) {
      state_->target.patchCall(
          object.bytes, returnOffset,
          state_->addressOf(symbol, functions) - (functions[i].code.data() + returnOffset));
    }
    state_->memory->write(functions[i].code, object.bytes);
  }
  state_->codeMap.add(functions);
  return compiled;
}

size_t Engine::visitRoots(void* thread, const RootVisitor& visitor) const {
  return visitFrameRoots(state_->codeMap, state_->model.refs, state_->anchorOf(thread), visitor);
}

const uint8_t* Engine::fillStub(unsigned sizeShift) const {
  return state_->stubCode + state_->stubs.fill.at(sizeShift);
}

const uint8_t* Engine::copyStub(unsigned sizeShift) const {
  return state_->stubCode + state_->stubs.copy.at(sizeShift);
}

CompiledModule::CompiledModule(Engine& engine) : engine_(engine) {}

CompiledModule::~CompiledModule() {
  engine_.state_->codeMap.remove(functions_);
  engine_.state_->memory->release(memory_);
}

std::span<const uint8_t> CompiledModule::code(FunctionId function) const {
  return functions_[indexOf(function)].code;
}

size_t CompiledModule::hotCodeSize(FunctionId function) const {
  return functions_[indexOf(function)].hotSize;
}

Outcome CompiledModule::invoke(void* thread, FunctionId function,
                               std::span<const uint64_t> arguments) const {
  const Engine::State& engine = *engine_.state_;
  const InstalledFunction& callee = functions_[indexOf(function)];
  assert(arguments.size() == callee.parameterTypes.size());
  backend::Invocation invocation{.code = callee.code.data()};
  llvm::SmallVector<uint64_t, 8> stack;
  backend::ArgumentPlaces places(engine.target.convention);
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

  const NullFaultScope faults(*engine.memory, engine.codeMap, engine.stubCode + engine.stubs.unwind,
                              invocation);
  FrameAnchor& anchor = engine.anchorOf(thread);
  invocation.outer = std::exchange(anchor, {anchor.stackLimit, &invocation, nullptr});
  const uint8_t* enter = engine.stubCode + engine.stubs.enter;
  if (engine.simulator) {
    engine.simulator->enter(enter, thread, invocation, anchor.stackLimit,
                            [&](uintptr_t pc) { return faults.recover(pc); });
  } else {
    std::bit_cast<backend::EnterFunction>(enter)(thread, &invocation);
  }
  anchor = invocation.outer;

  if (const uintptr_t site = invocation.trapReturnAddress; site != 0) {
    return {0, engine.codeMap.find(site)->trapAt(site)->trap};
  }
  const Type type = callee.resultType;
  if (type == Type::Void) return {};
  const uint64_t bits = isFloat(type) ? invocation.floatResult : invocation.generalResult;
  return {registerBits(type, normalize(type, bits)), std::nullopt};
}

}  // namespace weir
