#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "interp/counts.h"
#include "tests/unit/support/configuration.h"

namespace weir::test {

/// A module on a runtime of its own, with every checker on. Errors are thrown.
class Session {
 public:
  Session(std::string_view source, const Configuration& configuration);

  /// Arguments and the result are literals. A trap gives "trap" and its kind, and whatever stress
  /// or the interpreter finds wrong gives its message. The first call attaches this thread for
  /// good.
  std::string call(std::string_view function, const std::vector<std::string>& arguments = {});

  runtime::Runtime& runtime() { return *runtime_; }
  runtime::Program& program() { return *program_; }
  FunctionId functionNamed(std::string_view name) const;
  /// Of an interpreted form.
  interp::Counts counts() const;
  /// What stress found, if anything.
  const std::string& failure() const { return failure_; }
  uint32_t lastTrapLine() const { return lastTrapLine_; }

 private:
  std::string failure_;
  uint32_t lastTrapLine_ = 0;
  std::unique_ptr<runtime::Runtime> runtime_;
  std::unique_ptr<GcModel> model_;
  std::unique_ptr<runtime::Program> program_;
  std::optional<runtime::Mutator> mutator_;
};

}  // namespace weir::test
