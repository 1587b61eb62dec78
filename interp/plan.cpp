#include "interp/plan.h"

namespace weir::interp {

FunctionPlan::FunctionPlan(const Module& owner, const Function& source, size_t regionsBefore)
    : module(owner),
      function(source),
      cfg(source),
      schedule(source, cfg),
      live(owner.model(), source, cfg, schedule),
      firstRegion(regionsBefore),
      isBody(&owner == &owner.model().bodies) {}

ModulePlan::ModulePlan(const Module& module, const RuntimeBindings& bindings)
    : module_(module), model_(module.model()), bodyCount_(model_.bodies.functions().size()) {
  plans_.reserve(bodyCount_ + module.functions().size());
  for (const Module* owner : {&model_.bodies, &module}) {
    for (const Function& function : owner->functions()) {
      plans_.emplace_back(*owner, function, regionCount_);
      regionCount_ += function.regionCount();
    }
  }
  for (const RuntimeEntry& entry : model_.entries) {
    const auto found = bindings.find(entry.name);
    bindings_.push_back(found == bindings.end() ? nullptr : found->second);
  }
  for (const StructId id : IdRange<StructId>(0, module.structs().size())) {
    structsByTag_.emplace(module[id].tag, id);
  }
}

bool ModulePlan::inherits(uint64_t tag, StructId ancestor) const {
  for (auto [entry, end] = structsByTag_.equal_range(tag); entry != end; ++entry) {
    for (std::optional<StructId> id = entry->second; id; id = module_[*id].parent) {
      if (*id == ancestor) return true;
    }
  }
  return false;
}

}  // namespace weir::interp
