#include "tools/optdriver/invocation.h"

#include <cstdio>
#include <cstdlib>

#include <fmt/format.h>

#include "ir/graph/evaluate.h"
#include "ir/suggestion.h"
#include "ir/text/literal.h"
#include "tools/optdriver/report.h"

namespace weir::optdriver {
namespace {

absl::StatusOr<FunctionId> findFunction(const Options& options, const Module& module,
                                        std::string_view name, std::string_view option) {
  if (const std::optional<FunctionId> id = module.findFunction(name)) {
    if (!module[*id].isPrivate) return *id;
    return absl::InvalidArgumentError(
        fmt::format("{}:{}:1: error: '@{}' is private, so only its module may call it",
                    options.inputName(), module[*id].line, name));
  }
  Suggestion suggestion(name);
  for (const Function& function : module.functions()) suggestion.consider(function.name());
  return absl::InvalidArgumentError(
      fmt::format("{}: error: there is no function '@{}'; name one with --{}{}",
                  options.inputName(), name, option, suggestion.text()));
}

}  // namespace

absl::StatusOr<runtime::Invocation> findInvocation(const Options& options, const Module& module) {
  const auto errorAt = [&](const Function& function, std::string_view problem) {
    return absl::InvalidArgumentError(fmt::format("{}:{}:1: error: '@{}' {}", options.inputName(),
                                                  function.line, function.name(), problem));
  };
  const absl::StatusOr<FunctionId> entryId = findFunction(options, module, options.entry, "entry");
  if (!entryId.ok()) return entryId.status();
  runtime::Invocation invocation{.entry = *entryId, .threads = options.threads};
  const Function& entry = module[*entryId];
  llvm::ArrayRef<Type> types = entry.parameterTypes();

  if (!options.setup.empty()) {
    const absl::StatusOr<FunctionId> id = findFunction(options, module, options.setup, "setup");
    if (!id.ok()) return id.status();
    const Function& setup = module[*id];
    if (!setup.parameterTypes().empty())
      return errorAt(setup, "has parameters, so it cannot set up");
    if (types.empty() || types.front() != setup.resultType()) {
      return errorAt(setup, fmt::format("must give the first argument of '@{}'", entry.name()));
    }
    invocation.setup = *id;
    types = types.drop_front();
  }

  if (types.size() != options.arguments.size()) {
    return errorAt(entry,
                   fmt::format("needs {} argument{} from the command line, not {}", types.size(),
                               types.size() == 1 ? "" : "s", options.arguments.size()));
  }
  for (size_t i = 0; i < types.size(); ++i) {
    const absl::StatusOr<int64_t> value = parseLiteral(types[i], options.arguments[i]);
    if (!value.ok()) {
      return errorAt(entry, fmt::format("cannot take argument {}: {}", i + 1,
                                        std::string(value.status().message())));
    }
    invocation.arguments.push_back(registerBits(types[i], *value));
  }
  return invocation;
}

runtime::HostOptions hostOptions(const Options& options) {
  const auto exit = [name = options.inputName()](const absl::StatusOr<runtime::Ending>& ending) {
    std::fflush(stdout);
    const ExitStatus status = ending.ok() && ending->trap
                                  ? report(name, *ending->trap, ending->details)
                                  : report(ending.status());
    std::_Exit(static_cast<int>(status));
  };
  return {options.inputName(), exit};
}

}  // namespace weir::optdriver
