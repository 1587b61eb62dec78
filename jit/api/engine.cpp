#include "weir/engine.h"

#include <fmt/core.h>

#include "ir/name_table.h"
#include "jit/api/engine_state.h"
#include "jit/debug/observers.h"

namespace weir::jit {

Code finishCode(std::shared_ptr<EngineState> engine, ModuleSummary summary,
                std::unique_ptr<CompiledModule> compiled) {
  for (const ModuleSummary::Entry& entry : summary.functions) {
    if (entry.isDropped) continue;
    summary.statistics.codeSize += compiled->code(entry.id).size();
    summary.statistics.hotCodeSize += compiled->hotCodeSize(entry.id);
  }
  return Internals::wrap<Code>(std::make_shared<CodeState>(
      CodeState{std::move(engine), std::move(summary), {}, std::move(compiled)}));
}

absl::StatusOr<Compilation> prepareFor(const EngineState& engine, const ModuleState& source,
                                       const CompileOptions& options) {
  if (source.model != engine.model) {
    return absl::InvalidArgumentError(fmt::format(
        "the module and the engine must share one Model, but have '{}' and another, '{}'",
        source.model->name, engine.model->name));
  }
  return prepare(source, options);
}

std::vector<std::string> runnableArchitectures() {
  std::vector<std::string> names;
  for (const backend::Architecture architecture : weir::runnableArchitectures()) {
    names.emplace_back(nameIn(backend::kArchitectureNames, architecture));
  }
  return names;
}

absl::StatusOr<Engine> Engine::create(const Model& model, EngineOptions options) {
  const absl::StatusOr<backend::Cpu> cpu = cpuFor(options.target);
  if (!cpu.ok()) return cpu.status();
  std::erase_if(options.bindings, [](const auto& binding) { return binding.second == nullptr; });
  auto state = std::make_shared<EngineState>();
  state->model = Internals::stateOf(model);
  auto engine = weir::Engine::create(*state->model, options.bindings, *cpu);
  if (!engine.ok()) return engine.status();
  state->engine = *std::move(engine);
  const absl::Status attached = attachTools(*state->engine, options.gdb, options.perfFolder);
  if (!attached.ok()) return attached;
  state->engine->setHooks(std::move(options.hooks));
  return Engine(std::move(state));
}

Model Engine::model() const { return Internals::wrap<Model>(state_->model); }

absl::StatusOr<Code> Engine::compile(const Module& module, const CompileOptions& options) {
  const ModuleState& source = *Internals::stateOf(module);
  absl::StatusOr<Compilation> compilation = prepareFor(*state_, source, options);
  if (!compilation.ok()) return compilation.status();
  auto compiled = state_->engine->compile(compilation->module, compilation->options);
  if (!compiled.ok()) return compiled.status();
  return finishCode(state_, {source, *compilation}, *std::move(compiled));
}

size_t Engine::visitFrameRoots(void* thread, const RootVisitor& visitor) const {
  return thread != nullptr && visitor ? state_->engine->visitRoots(thread, visitor) : 0;
}

void Engine::visitGlobalRoots(const RootVisitor& visitor) const {
  if (visitor) state_->engine->visitGlobals(visitor);
}

std::vector<SourcePosition> Engine::backtrace(void* thread) const {
  std::vector<SourcePosition> frames;
  if (thread == nullptr) return frames;
  state_->engine->walkFrames(thread, [&](const CodePosition& position) {
    frames.push_back({position.function, position.line, position.address});
    return true;
  });
  return frames;
}

std::optional<SourcePosition> Engine::positionAt(uintptr_t returnAddress) const {
  const std::optional<CodePosition> position = state_->engine->positionAt(returnAddress);
  if (!position) return std::nullopt;
  return SourcePosition{position->function, position->line, position->address};
}

}  // namespace weir::jit
