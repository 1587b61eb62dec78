// The life of a module's code: linking, announcing, entry points and freeing.
#include <atomic>

#include <fmt/core.h>

#include "backend/listing.h"
#include "jit/engine_core.h"
#include "jit/generate_code.h"
#include "jit/relocatable_module.h"
#include "jit/targets.h"

namespace weir {

struct CompiledModule::Parts {
  InstalledCode code;
  bool isInPool = false;
  std::vector<SymbolHandle> symbols;
  std::vector<SymbolTable::Call> externCalls;
  std::mutex mutex;
  std::map<FunctionId, InstalledCode> entryPoints;
};

namespace {

using SymbolKind = backend::Symbol::Kind;

Linker layOut(const RelocatableModule& module, Linker::Far far) {
  Linker linker(**targetFor(module.cpu.architecture()), far);
  for (const RelocatableFunction& function : module.functions) {
    linker.add(function.code.bytes, function.code.relocations);
    linker.leaveRoom(function.roomAfter);
  }
  return linker;
}

}  // namespace

std::string RelocatableModule::nameOf(backend::Symbol symbol) const {
  if (symbol.kind == SymbolKind::Function) return functions[symbol.index].name;
  if (symbol.kind == SymbolKind::Declared) return symbols[symbol.index].name;
  return backend::symbolName(model->bodies, symbol);
}

size_t RelocatableModule::linkedSize() const {
  return layOut(*this, Linker::Far::AllButFunctions).size();
}

absl::StatusOr<std::span<const uint8_t>> EngineCore::linkIntoPool(
    const Linker& linker,
    llvm::function_ref<uintptr_t(backend::Symbol, uintptr_t start)> addressOf) const {
  const auto code = memory->allocate(linker.size());
  if (!code.ok()) return code;
  const auto start = reinterpret_cast<uintptr_t>(code->data());
  if (absl::Status status =
          linker.write(memory->writable(*code), start,
                       [&](backend::Symbol symbol) { return addressOf(symbol, start); });
      !status.ok()) {
    memory->release(*code);
    return status;
  }
  memory->publish(*code);
  return code;
}

bool EngineCore::retargetCall(const uint8_t* end, uintptr_t to) const {
  const auto address = reinterpret_cast<uintptr_t>(end);
  const size_t endInWord = ((address - 1) % sizeof(uint64_t)) + 1;
  assert(endInWord >= sizeof(uint32_t));
  const std::span<const uint8_t> code(end - endInWord, sizeof(uint64_t));
  const std::atomic_ref word(*reinterpret_cast<uint64_t*>(memory->writable(code).data()));
  alignas(uint64_t) auto bytes = std::bit_cast<std::array<uint8_t, sizeof(uint64_t)>>(word.load());
  if (!target.patch(backend::Patch::Call, bytes.data() + endInWord, address, to)) return false;
  word.store(std::bit_cast<uint64_t>(bytes), std::memory_order_release);
  memory->publish(code);
  return true;
}

absl::StatusOr<RelocatableModule> Engine::compileRelocatable(Module& module,
                                                             const CompileOptions& options) {
  if (&module.model() != &core_->model) {
    return absl::InvalidArgumentError("the module was made for another engine's GC model");
  }
  auto objects = generateCode(module, core_->target, core_->cpu, options);
  if (!objects.ok()) return objects.status();
  RelocatableModule result{
      &core_->model, core_->cpu, {}, {module.symbols().begin(), module.symbols().end()}};
  result.functions.reserve(objects->size());
  for (const FunctionId id : module.functionIds()) {
    const Function& function = module[id];
    result.functions.push_back(
        {{function.name(), function.line, function.parameterTypes().vec(), function.resultType()},
         std::move((*objects)[indexOf(id)])});
    RelocatableFunction& added = result.functions.back();
    added.roomAfter = core_->observers.roomAfter(added.code.tables.frame);
  }
  return result;
}

absl::StatusOr<std::unique_ptr<CompiledModule>> Engine::compile(Module& module,
                                                                const CompileOptions& options) {
  absl::StatusOr<RelocatableModule> relocatable = compileRelocatable(module, options);
  if (!relocatable.ok()) return relocatable.status();
  const PhaseTimes::Scope scope(options.pipeline.times, "install");
  return install(*relocatable, std::nullopt);
}

absl::StatusOr<std::unique_ptr<CompiledModule>> Engine::link(RelocatableModule module,
                                                             std::span<uint8_t> buffer,
                                                             uintptr_t address) {
  if (module.model != &core_->model || module.cpu != core_->cpu) {
    return absl::InvalidArgumentError("the code was compiled for another GC model or processor");
  }
  if (address == 0 || address % RelocatableModule::kAlignment != 0) {
    return absl::InvalidArgumentError(
        fmt::format("code cannot run at {:#x}: its address must be a nonzero multiple of {}",
                    address, RelocatableModule::kAlignment));
  }
  const size_t size = module.linkedSize();
  if (buffer.size() < size) {
    return absl::InvalidArgumentError(
        fmt::format("the code takes {} bytes, but the buffer has {}", size, buffer.size()));
  }
  if (address + size < address || core_->memory->overlaps(address, size)) {
    return absl::InvalidArgumentError(
        fmt::format("the {} bytes at {:#x} cannot be the embedder's", size, address));
  }
  return install(module, OwnMemory{buffer.first(size), address});
}

absl::StatusOr<std::unique_ptr<CompiledModule>> Engine::install(RelocatableModule& module,
                                                                std::optional<OwnMemory> own) {
  auto parts = std::make_unique<CompiledModule::Parts>();
  auto symbols = core_->symbols.declare(module.symbols);
  if (!symbols.ok()) return symbols.status();
  parts->symbols = *std::move(symbols);
  const Linker linker = layOut(module, own ? Linker::Far::AllButFunctions : Linker::Far::Host);
  const auto addressOf = [&](backend::Symbol symbol, uintptr_t start) {
    if (symbol.kind == SymbolKind::Function) return start + linker.offsetOf(symbol.index);
    if (symbol.kind != SymbolKind::Declared) return core_->addressOf(symbol);
    const SharedSymbol& shared = *parts->symbols[symbol.index];
    const bool isExtern = module.symbols[symbol.index].kind == Symbol::Kind::Function;
    return reinterpret_cast<uintptr_t>(isExtern ? shared.stub() : shared.storage());
  };

  InstalledCode& code = parts->code;
  std::vector<uint8_t> staged;  // A failure leaves the embedder's buffer as it was.
  if (own) {
    staged.resize(own->buffer.size());
    if (absl::Status status =
            linker.write(staged, own->address,
                         [&](backend::Symbol symbol) { return addressOf(symbol, own->address); });
        !status.ok()) {
      return status;
    }
    code.memory = {std::bit_cast<const uint8_t*>(own->address), staged.size()};
  } else {
    const auto memory = core_->linkIntoPool(linker, addressOf);
    if (!memory.ok()) return memory.status();
    code.memory = *memory;
    parts->isInPool = true;
  }

  code.functions.reserve(module.functions.size());
  for (RelocatableFunction& function : module.functions) {
    backend::ObjectCode& object = function.code;
    const auto bytes =
        code.memory.subspan(linker.offsetOf(code.functions.size()), object.bytes.size());
    for (const auto& [end, kind, symbol] : object.relocations) {
      if (!own && kind == backend::Relocation::Kind::Call && symbol.kind == SymbolKind::Declared) {
        parts->externCalls.push_back({parts->symbols[symbol.index].get(), bytes.data() + end});
      }
    }
    code.functions.push_back({std::move(static_cast<FunctionFacts&>(function)), bytes,
                              object.hotSize, std::move(object.tables)});
  }
  if (!core_->codeMap.add(code)) {
    return absl::InvalidArgumentError(
        fmt::format("code at {:#x} would overlap other code", code.address()));
  }
  core_->symbols.addCalls(parts->externCalls);
  if (own) std::ranges::copy(staged, own->buffer.begin());
  core_->observers.announceInstalled(code, own ? staged : code.memory);
  return std::unique_ptr<CompiledModule>(new CompiledModule(*core_, std::move(parts)));
}

CompiledModule::CompiledModule(EngineCore& engine, std::unique_ptr<Parts> parts)
    : engine_(engine), parts_(std::move(parts)), functions_(parts_->code.functions.data()) {}

CompiledModule::~CompiledModule() {
  engine_.symbols.removeCalls(parts_->externCalls);
  engine_.symbols.unbindAllFrom(*this);
  for (const auto& [function, entryPoint] : parts_->entryPoints) {
    engine_.observers.announceFreed(entryPoint);
    engine_.memory->release(entryPoint.memory);
  }
  engine_.observers.announceFreed(parts_->code);
  engine_.codeMap.remove(parts_->code);
  if (parts_->isInPool) engine_.memory->release(parts_->code.memory);
}

const InstalledFunction& CompiledModule::installed(FunctionId function) const {
  assert(indexOf(function) < parts_->code.functions.size());
  return functions_[indexOf(function)];
}

std::span<const uint8_t> CompiledModule::code(FunctionId function) const {
  return installed(function).code;
}

size_t CompiledModule::hotCodeSize(FunctionId function) const {
  return installed(function).hotSize;
}

absl::StatusOr<const void*> CompiledModule::entryPoint(FunctionId function) const {
  const std::scoped_lock lock(parts_->mutex);
  if (const auto known = parts_->entryPoints.find(function); known != parts_->entryPoints.end()) {
    return known->second.memory.data();
  }
  const InstalledFunction& callee = installed(function);
  backend::ObjectCode object = engine_.target.emitEntryPoint(engine_.model, callee.parameterTypes);
  Linker linker(engine_.target, parts_->isInPool ? Linker::Far::Host : Linker::Far::All);
  linker.add(object.bytes, object.relocations);
  linker.leaveRoom(engine_.observers.roomAfter(object.tables.frame));
  const auto memory =
      engine_.linkIntoPool(linker, [&](backend::Symbol, uintptr_t) { return callee.address(); });
  if (!memory.ok()) return memory.status();

  InstalledCode& code = parts_->entryPoints[function];
  code.memory = *memory;
  code.functions.push_back({{fmt::format("{}.entry", callee.name), callee.line},
                            memory->first(object.bytes.size()),
                            object.hotSize,
                            std::move(object.tables)});
  engine_.observers.announceInstalled(code, code.memory);
  return memory->data();
}

}  // namespace weir
