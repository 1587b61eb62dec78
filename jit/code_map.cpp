#include "jit/code_map.h"

#include <algorithm>
#include <mutex>

namespace weir {

const backend::StackMap* InstalledFunction::stackMapAt(uintptr_t returnAddress) const {
  return backend::returningTo(tables.stackMaps, static_cast<uint32_t>(returnAddress - address()));
}

const backend::TrapSite* InstalledFunction::trapAt(uintptr_t returnAddress) const {
  return backend::returningTo(tables.traps, static_cast<uint32_t>(returnAddress - address()));
}

void CodeMap::add(std::span<const InstalledFunction> functions) {
  if (functions.empty()) return;
  const std::scoped_lock lock(mutex_);
  modules_.emplace(functions.front().address(), functions);
}

void CodeMap::remove(std::span<const InstalledFunction> functions) {
  if (functions.empty()) return;
  const std::scoped_lock lock(mutex_);
  modules_.erase(functions.front().address());
}

// A call may be a function's last instruction, so its return address can lie just past the end.
const InstalledFunction* CodeMap::find(uintptr_t returnAddress) const {
  const std::shared_lock lock(mutex_);
  auto module = modules_.lower_bound(returnAddress);
  if (module == modules_.begin()) return nullptr;
  const std::span<const InstalledFunction> functions = (--module)->second;
  const InstalledFunction& function =
      *(std::ranges::lower_bound(functions, returnAddress, {}, &InstalledFunction::address) - 1);
  return returnAddress <= function.address() + function.code.size() ? &function : nullptr;
}

}  // namespace weir
