// An engine's externs and globals. The compiler frees one with its last handle, so the API holds a
// handle for whatever the embedder has a stake in.
#include <fmt/core.h>

#include "jit/api/engine_state.h"

namespace weir::jit {
namespace {

/// Runs `action` on the symbol of that name, and names the symbol in a Misuse.
template <typename Action>
auto about(std::string_view name, Action action) -> decltype(action()) {
  try {
    requireName(name);
    return action();
  } catch (const Misuse& misuse) {
    return absl::InvalidArgumentError(fmt::format("@{:.200}: {}", name, misuse.message));
  }
}

absl::StatusOr<SymbolHandle> declareAndKeep(EngineState& state, const Symbol& declaration) {
  absl::StatusOr<SymbolHandle> symbol = state.engine->declare(declaration);
  if (symbol.ok()) {
    const std::scoped_lock lock(state.mutex);
    state.kept[declaration.name] = {*symbol, true};
  }
  return symbol;
}

/// Runs `change` on an extern, under the lock, so that what is kept agrees with what is bound.
template <typename Change>
absl::Status rebind(EngineState& state, std::string_view name, bool isToHost, Change change) {
  return about(name, [&] {
    const absl::StatusOr<SymbolHandle> symbol = state.engine->symbol(name);
    if (!symbol.ok()) return symbol.status();
    const std::scoped_lock lock(state.mutex);
    absl::Status status = change(*symbol);
    if (!status.ok()) return status;
    if (isToHost) {
      state.kept[name].handle = *symbol;
    } else if (const auto kept = state.kept.find(name);
               kept != state.kept.end() && !kept->second.isAddressTaken) {
      state.kept.erase(kept);
    }
    return status;
  });
}

}  // namespace

absl::Status Engine::bindUntyped(std::string_view name, Code::AnyFunction function) {
  return rebind(*state_, name, true, [&](const SymbolHandle& symbol) {
    if (function == nullptr) throw Misuse{"it cannot be bound to null; unbind it"};
    return symbol->bind(std::bit_cast<const void*>(function));
  });
}

absl::Status Engine::bind(std::string_view name, const Code& code, Function function) {
  CodeState& target = *Internals::stateOf(code);
  return rebind(*state_, name, false, [&](const SymbolHandle& symbol) {
    if (target.engine != state_) throw Misuse{"the code belongs to another engine"};
    absl::Status status = symbol->bind(*target.compiled, target.summary.entryOf(function).id);
    if (status.ok()) target.bound.try_emplace(name, symbol);
    return status;
  });
}

absl::Status Engine::unbind(std::string_view name) {
  return rebind(*state_, name, false, [](const SymbolHandle& symbol) {
    const std::optional<Symbol> declaration = symbol->declaration();
    if (declaration && declaration->kind != Symbol::Kind::Function) throw Misuse{"it is a global"};
    symbol->unbind();
    return absl::OkStatus();
  });
}

absl::StatusOr<const void*> Engine::externAddress(std::string_view name, List<Type> parameters,
                                                  Type result, const ExternOptions& options) {
  return about(name, [&]() -> absl::StatusOr<const void*> {
    const auto symbol = declareAndKeep(*state_, describeExtern(name, parameters, result, options));
    if (!symbol.ok()) return symbol.status();
    return (*symbol)->stub();
  });
}

absl::StatusOr<uint64_t*> Engine::global(std::string_view name, Type type) {
  return about(name, [&]() -> absl::StatusOr<uint64_t*> {
    const auto symbol = declareAndKeep(*state_, describeGlobal(name, type, {}));
    if (!symbol.ok()) return symbol.status();
    return (*symbol)->storage();
  });
}

void Engine::release(std::string_view name) {
  const std::scoped_lock lock(state_->mutex);
  state_->kept.erase(name);
}

}  // namespace weir::jit
