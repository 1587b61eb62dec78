#pragma once

#include <string>
#include <vector>

#include "backend/cpu.h"
#include "backend/object_code.h"
#include "ir/graph/gc_model.h"
#include "jit/installed_code.h"

namespace weir {

/// A function's bytes, with its relocations and stack maps.
struct RelocatableFunction : FunctionFacts {
  backend::ObjectCode code;
  size_t roomAfter = 0;  // See CodeObserver.
};

/// The code of a module, before it has an address. Copies of it may be linked at several.
struct RelocatableModule {
  static constexpr uint32_t kAlignment = backend::ObjectCode::kAlignment;

  const GcModel* model;
  backend::Cpu cpu;
  std::vector<RelocatableFunction> functions;  // By FunctionId.
  std::vector<Symbol> symbols;                 // By SymbolId.

  /// What a relocation refers to. Only the kind tells a stub from a function of the same name.
  std::string nameOf(backend::Symbol symbol) const;
  /// The room that Engine::link needs, at any address that is a multiple of kAlignment.
  size_t linkedSize() const;
};

}  // namespace weir
