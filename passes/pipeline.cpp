#include "passes/pipeline.h"

#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "ir/analysis/verifier.h"
#include "ir/text/printer.h"

namespace weir {
namespace {

class Runner {
 public:
  Runner(const Module& module, Function& function, const PipelineOptions& options)
      : module_(module), function_(function), options_(options) {}

  absl::Status run(Stage least) {
    if (options_.verify) status_ = verify(module_, function_);
    for (const Pass* pass : options_.passes) {
      lowerTo(pass->needs);
      runPass(*pass);
    }
    lowerTo(least);
    return status_;
  }

 private:
  void lowerTo(Stage stage) {
    if (function_.stage >= stage) return;
    for (const Pass& pass : allPasses()) {
      if (pass.reaches > function_.stage && pass.reaches <= stage) runPass(pass);
    }
  }

  void runPass(const Pass& pass) {
    const bool isLowering = pass.reaches > pass.needs;
    if (!status_.ok() || (isLowering && function_.stage >= pass.reaches)) return;
    std::optional<Function> before;
    if (options_.verify) before = function_;
    {
      const PhaseTimes::Scope scope(options_.times, pass.name);
      pass.run(module_, function_);
      function_.resolveForwarding();
      function_.stage = std::max(function_.stage, pass.reaches);
    }
    if (before) {
      if (const absl::Status status = verify(module_, function_); !status.ok()) {
        status_ = absl::InternalError(fmt::format("pass '{}' broke {}\nBefore the pass:\n{}",
                                                  pass.name, std::string(status.message()),
                                                  printFunction(module_, *before)));
        return;
      }
    }
    if (options_.afterPass) options_.afterPass(pass.name, module_, function_);
  }

  const Module& module_;
  Function& function_;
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
  for (Function& function : module.functions()) {
    if (absl::Status status = Runner(module, function, options).run(least); !status.ok()) {
      return status;
    }
  }
  return absl::OkStatus();
}

}  // namespace weir
