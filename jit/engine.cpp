#include "jit/engine.h"

#include <cmath>

#include <fmt/core.h>

#include "backend/cpu_models.h"
#include "ir/name_table.h"
#include "jit/dispatch.h"
#include "jit/engine_core.h"
#include "jit/frame_walker.h"
#include "jit/targets.h"

namespace weir {
namespace {

constexpr size_t kRoomAfterStub = 128;

absl::Status installStubs(EngineCore& core) {
  backend::Stubs& stubs = core.stubs = core.target.emitStubs(core.model, core.cpu);
  Linker linker(core.target, Linker::Far::Host);
  linker.add(stubs.bytes, stubs.relocations);
  // As CodeObserver::roomAfter would ask, but no observer is there yet.
  linker.leaveRoom(kRoomAfterStub * (stubs.linkageRoutines.size() + stubs.routines.size()));
  const auto memory = core.linkIntoPool(
      linker, [&](backend::Symbol symbol, uintptr_t) { return core.addressOf(symbol); });
  if (!memory.ok()) return memory.status();
  core.stubCode = memory->data();

  InstalledCode code{*memory};
  code.functions.reserve(stubs.linkageRoutines.size() + stubs.routines.size());
  for (auto* routines : {&stubs.linkageRoutines, &stubs.routines}) {
    for (auto& [name, offset, end, frame] : *routines) {
      code.functions.push_back({{std::move(name)},
                                memory->subspan(offset, end - offset),
                                end - offset,
                                {std::move(frame)}});
    }
  }
  core.observers.announcePermanent(std::move(code));
  return absl::OkStatus();
}

}  // namespace

uintptr_t EngineCore::addressOf(backend::Symbol symbol) const {
  using Kind = backend::Symbol::Kind;
  float (*const single)(float, float) = std::fmod;
  double (*const twice)(double, double) = std::fmod;
  switch (symbol.kind) {
    case Kind::Remainder:
      return symbol.index == 0 ? std::bit_cast<uintptr_t>(single) : std::bit_cast<uintptr_t>(twice);
    case Kind::Entry: return std::bit_cast<uintptr_t>(entries[symbol.index]);
    case Kind::Dispatcher: return std::bit_cast<uintptr_t>(backend::DispatchFunction{dispatch});
    case Kind::Context: return std::bit_cast<uintptr_t>(this);
    default: return std::bit_cast<uintptr_t>(stubCode + stubs.offsetOf(symbol));
  }
}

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
  if (!isForeign) {
    if (absl::Status status = backend::checkRunsOn(cpu, hostCpu()); !status.ok()) return status;
  }
  auto core = std::make_unique<EngineCore>(model, target, cpu);
  for (const RuntimeEntry& entry : model.entries) {
    const auto binding = bindings.find(entry.name);
    if (binding == bindings.end()) {
      return absl::InvalidArgumentError(fmt::format("runtime entry '{}' is not bound", entry.name));
    }
    core->entries.push_back(binding->second);
  }
  absl::StatusOr<std::unique_ptr<CodeMemory>> memory = CodeMemory::create(target.callReach);
  if (!memory.ok()) return memory.status();
  core->memory = *std::move(memory);
  if (absl::Status status = installStubs(*core); !status.ok()) return status;
  if (isForeign) {
    core->simulator = target.createSimulator(core->memory->all());
  } else if (model.nullGuardSize != 0) {
    core->nullFaults.emplace(core->codeMap, core->addressOf(backend::Stub::Fault));
  }
  return std::unique_ptr<Engine>(new Engine(std::move(core)));
}

Engine::Engine(std::unique_ptr<EngineCore> core) : core_(std::move(core)) {}

Engine::~Engine() = default;

bool Engine::isSimulated() const { return core_->simulator != nullptr; }

uint64_t Engine::simulatedInstructions() const { return core_->simulator->executed(); }

void Engine::setHooks(Hooks hooks) { core_->hooks = std::move(hooks); }

void Engine::addObserver(std::shared_ptr<CodeObserver> observer) {
  core_->observers.add(std::move(observer));
}

absl::StatusOr<SymbolHandle> Engine::symbol(std::string_view name) {
  return core_->symbols.find(name);
}

absl::StatusOr<SymbolHandle> Engine::declare(const Symbol& declaration) {
  const auto symbols = core_->symbols.declare({&declaration, 1});
  if (!symbols.ok()) return symbols.status();
  return symbols->front();
}

size_t Engine::visitRoots(void* thread, const RootVisitor& visitor) const {
  return visitThreadRoots(core_->codeMap, core_->model.refs, core_->anchorOf(thread), visitor);
}

void Engine::walkFrames(void* thread, llvm::function_ref<bool(const CodePosition&)> visit) const {
  forEachFrame(core_->codeMap, core_->anchorOf(thread), [&](FrameWalker& frame) {
    return visit({frame.function().name, frame.returnAddress(), frame.site().line});
  });
}

void Engine::visitGlobals(const RootVisitor& visitor) const {
  core_->symbols.visitGlobals(visitor);
}

// An access that checks for null may start where a call returns, or where another such access ends.
std::optional<CodePosition> Engine::positionAt(uintptr_t address) const {
  std::optional<CodePosition> position;
  for (const uintptr_t end : {address, core_->codeMap.siteFaultingAt(address)}) {
    const InstalledFunction* function = functionAt(end);
    const backend::Site* site = function != nullptr ? function->siteReturningTo(end) : nullptr;
    if (site == nullptr) continue;
    position = {function->name, address, site->line};
    if (site->kind != backend::Site::Kind::Fault) break;
  }
  return position;
}

const InstalledFunction* Engine::functionAt(uintptr_t returnAddress) const {
  return core_->codeMap.find(returnAddress);
}

const uint8_t* Engine::fillStub(unsigned sizeShift) const {
  return core_->stubCode + core_->stubs.fill.at(sizeShift);
}

const uint8_t* Engine::copyStub(unsigned sizeShift) const {
  return core_->stubCode + core_->stubs.copy.at(sizeShift);
}

}  // namespace weir
