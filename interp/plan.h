// What is worked out once before a module runs. Plans never change, so threads share them.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "interp/live_references.h"
#include "weir/runtime_interface.h"

namespace weir::interp {

struct FunctionPlan {
  FunctionPlan(const Module& owner, const Function& source, size_t regionsBefore);

  const Module& module;
  const Function& function;
  Cfg cfg;
  Schedule schedule;
  LiveReferences live;
  size_t firstRegion;  // Numbers the regions of all functions in one sequence.
  bool isBody;         // Belongs to the GC model.

  // What the passes have not yet added, the interpreter does by itself.
  bool lacksPolls() const { return !isBody && function.stage < Stage::Polled; }
  bool lacksBarriers() const { return !isBody && function.stage < Stage::Barriers; }
};

class ModulePlan {
 public:
  /// The module passes the verifier, outlives the plan and does not change.
  ModulePlan(const Module& module, const RuntimeBindings& bindings);

  const Module& module() const { return module_; }
  const GcModel& model() const { return model_; }
  const FunctionPlan& function(FunctionId id) const { return plans_[bodyCount_ + indexOf(id)]; }
  const FunctionPlan& body(FunctionId id) const { return plans_[indexOf(id)]; }
  /// The model's bodies, then the module's functions.
  const std::vector<FunctionPlan>& all() const { return plans_; }
  size_t regionCount() const { return regionCount_; }
  /// By the entry's position in the model. Null if it is not bound.
  RuntimeFunction binding(size_t entry) const { return bindings_[entry]; }
  /// Whether a struct with this tag is `ancestor`, or descends from it.
  bool inherits(uint64_t tag, StructId ancestor) const;

 private:
  const Module& module_;
  const GcModel& model_;
  std::vector<FunctionPlan> plans_;
  size_t bodyCount_;
  size_t regionCount_ = 0;
  std::vector<RuntimeFunction> bindings_;
  std::multimap<uint64_t, StructId> structsByTag_;
};

}  // namespace weir::interp
