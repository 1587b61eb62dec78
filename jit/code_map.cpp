#include "jit/code_map.h"

#include <algorithm>
#include <mutex>

namespace weir {
namespace {

uintptr_t endOf(const InstalledCode& code) { return code.address() + code.memory.size(); }

bool isEmpty(const InstalledCode& code) { return code.functions.empty() || code.memory.empty(); }

}  // namespace

bool CodeMap::add(const InstalledCode& code) {
  if (isEmpty(code)) return true;
  const std::scoped_lock lock(mutex_);
  const auto next = byEnd_.upper_bound(code.address());
  if (next != byEnd_.end() && next->second->address() < endOf(code)) return false;
  byEnd_.emplace_hint(next, endOf(code), &code);
  return true;
}

void CodeMap::remove(const InstalledCode& code) {
  if (isEmpty(code)) return;
  const std::scoped_lock lock(mutex_);
  byEnd_.erase(endOf(code));
}

const InstalledCode* CodeMap::codeAt(uintptr_t pc) const {
  const std::shared_lock lock(mutex_);
  const auto found = byEnd_.upper_bound(pc);
  return found != byEnd_.end() && found->second->contains(pc) ? found->second : nullptr;
}

// A call may be a function's last instruction, so its return address can lie just past the end.
const InstalledFunction* CodeMap::find(uintptr_t returnAddress,
                                       const InstalledCode*& recent) const {
  if (recent == nullptr || !recent->contains(returnAddress - 1)) recent = codeAt(returnAddress - 1);
  if (recent == nullptr) return nullptr;
  const InstalledFunction& function = *std::prev(
      std::ranges::lower_bound(recent->functions, returnAddress, {}, &InstalledFunction::address));
  return returnAddress <= function.address() + function.code.size() ? &function : nullptr;
}

uintptr_t CodeMap::siteFaultingAt(uintptr_t pc) const {
  const InstalledFunction* function = find(pc + 1);
  const backend::Site* site = function != nullptr ? function->siteFaultingAt(pc) : nullptr;
  return site != nullptr ? function->address() + site->returnOffset : 0;
}

}  // namespace weir
