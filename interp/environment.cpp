#include "interp/environment.h"

#include <bit>

namespace weir::interp {

Environment::Environment(const Module& module)
    : module_(module), cells_(module.symbols().size() + module.functions().size()) {}

void Environment::bind(SymbolId symbol, const void* cFunction) {
  std::atomic_ref(global(symbol)).store(std::bit_cast<uint64_t>(cFunction));
}

void Environment::bind(SymbolId symbol, FunctionId function) {
  std::atomic_ref(global(symbol)).store(addressOf(function));
}

void Environment::visitRoots(const RootVisitor& visitor) {
  for (const SymbolId id : IdRange<SymbolId>(0, module_.symbols().size())) {
    const bool isRoot = module_[id].kind != Symbol::Kind::Function && module_[id].type == Type::Ref;
    if (isRoot && global(id) != 0) global(id) = visitor(global(id));
  }
}

/// Which of the `count` cells from `first` lies at `address`.
std::optional<size_t> Environment::cellAt(uint64_t address, size_t first, size_t count) const {
  const uint64_t offset = address - std::bit_cast<uint64_t>(cells_.data() + first);
  if (offset % sizeof(uint64_t) != 0 || offset / sizeof(uint64_t) >= count) return std::nullopt;
  return offset / sizeof(uint64_t);
}

std::optional<SymbolId> Environment::symbolAt(uint64_t address) const {
  const std::optional<size_t> index = cellAt(address, 0, module_.symbols().size());
  return index ? std::optional(static_cast<SymbolId>(*index)) : std::nullopt;
}

std::optional<FunctionId> Environment::functionAt(uint64_t address) const {
  const std::optional<size_t> index =
      cellAt(address, module_.symbols().size(), module_.functions().size());
  return index ? std::optional(static_cast<FunctionId>(*index)) : std::nullopt;
}

}  // namespace weir::interp
