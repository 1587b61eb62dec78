#include "passes/pipeline.h"

#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "ir/analysis/verifier.h"
#include "ir/text/printer.h"
#include "passes/check/check_barriers.h"
#include "passes/common/remarks.h"

namespace weir {
namespace {

class Runner {
 public:
  Runner(Module& module, const PipelineOptions& options) : module_(module), options_(options) {}

  // Each function goes through a stretch of passes in one go, while it is in the cache.
  absl::Status run(Stage least) {
    for (const Function& function : module_.functions()) {
      if (options_.verify && status_.ok()) status_ = verify(module_, function);
      noteBarriers(function);
    }
    llvm::ArrayRef<const Pass*> rest = options_.passes;
    for (;;) {
      const auto stretch = rest.take_until([](const Pass* pass) { return pass->run == nullptr; });
      rest = rest.drop_front(stretch.size());
      for (Function& function : module_.functions()) {
        if (function.isDropped) continue;
        for (const Pass* pass : stretch) {
          lowerTo(pass->needs, function);
          runOnFunction(*pass, function);
        }
        if (!rest.empty()) continue;
        lowerTo(least, function);
        checkFinalBarriers(function);
      }
      if (rest.empty()) return status_;
      runOnModule(*rest.front());
      rest = rest.drop_front();
    }
  }

 private:
  void lowerTo(Stage stage, Function& function) {
    if (function.stage >= stage) return;
    for (const Pass& pass : allPasses()) {
      if (pass.reaches > function.stage && pass.reaches <= stage) runOnFunction(pass, function);
    }
  }

  /// For the last moment at which a function's accesses and barriers can be told apart.
  void checkFinalBarriers(const Function& function) {
    if (function.stage != Stage::Barriers) return;
    if (options_.remarks != nullptr) options_.remarks->noteSurvivors(function);
    if (options_.verify && status_.ok()) status_ = checkBarriers(module_, function);
  }

  void noteBarriers(const Function& function) const {
    if (options_.remarks != nullptr && function.stage == Stage::Barriers)
      options_.remarks->noteBarriers(module_.model(), function);
  }

  void runOnFunction(const Pass& pass, Function& function) {
    if (pass.reaches > Stage::Barriers) checkFinalBarriers(function);
    const bool isLowering = pass.reaches > pass.needs;
    if (!status_.ok() || (isLowering && function.stage >= pass.reaches)) return;
    std::optional<Function> before;
    if (options_.verify) before = function;
    {
      const PhaseTimes::Scope scope(options_.times, pass.name);
      pass.run(module_, function, options_.remarks);
      function.resolveForwarding();
      function.stage = std::max(function.stage, pass.reaches);
    }
    if (isLowering) noteBarriers(function);
    report(pass, function, before ? &*before : nullptr);
  }

  void runOnModule(const Pass& pass) {
    if (!status_.ok()) return;
    std::optional<Module> before;
    if (options_.verify) before = module_;
    {
      const PhaseTimes::Scope scope(options_.times, pass.name);
      pass.runOnModule(module_);
    }
    for (const FunctionId id : module_.functionIds()) {
      if (status_.ok() && !module_[id].isDropped)
        report(pass, module_[id], before ? &(*before)[id] : nullptr);
    }
  }

  /// Verifies the function if its earlier state is given.
  void report(const Pass& pass, const Function& function, const Function* before) {
    if (before != nullptr) {
      if (const absl::Status status = verify(module_, function); !status.ok()) {
        status_ = absl::InternalError(fmt::format("pass '{}' broke {}\nBefore the pass:\n{}",
                                                  pass.name, std::string(status.message()),
                                                  printFunction(module_, *before)));
        return;
      }
    }
    if (options_.afterPass) options_.afterPass(pass.name, module_, function);
  }

  Module& module_;
  const PipelineOptions& options_;
  absl::Status status_;
};

}  // namespace

void PhaseTimes::add(std::string_view phase, Clock::duration time) {
  const auto found = std::ranges::find(entries_, phase, &Entry::phase);
  if (found == entries_.end()) {
    entries_.push_back({phase, time});
  } else {
    found->time += time;
  }
}

absl::Status runPipeline(Module& module, const PipelineOptions& options, Stage least) {
  return Runner(module, options).run(least);
}

}  // namespace weir
