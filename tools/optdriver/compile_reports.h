#pragma once

#include "jit/engine.h"
#include "passes/common/remarks.h"
#include "tools/optdriver/options.h"

namespace weir::optdriver {

/// Gathers what the command line asks to be told of a compile.
class CompileReports {
 public:
  explicit CompileReports(const Options& options) : options_(options) {}

  /// What the command line asks of the compiler, which then reports to this object. Progress
  /// shows on a terminal while the result lives.
  CompileOptions compileOptions();
  /// On stderr.
  void print() const;

 private:
  const Options& options_;
  PhaseTimes times_;
  Remarks remarks_{Remarks::Detail::Entries};
};

}  // namespace weir::optdriver
