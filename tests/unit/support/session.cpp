#include "tests/unit/support/session.h"

#include <fmt/core.h>

#include "ir/graph/evaluate.h"
#include "ir/name_table.h"
#include "ir/text/literal.h"
#include "ir/text/parser.h"
#include "runtime/execution/interpreted_program.h"
#include "tests/unit/support/must.h"

namespace weir::test {

Session::Session(std::string_view source, const Configuration& configuration) {
  runtime::Options runtimeOptions = configuration.runtime;
  runtimeOptions.onVerificationFailure = [this](std::string_view message) { failure_ = message; };
  runtime_ = must(runtime::Runtime::create(runtimeOptions));
  model_ = configuration.createModel(*runtime_);
  program_ = must(configuration.createProgram(*runtime_, must(parseModule(*model_, source))));
}

FunctionId Session::functionNamed(std::string_view name) const {
  if (const std::optional<FunctionId> id = program_->module().findFunction(name)) return *id;
  throw std::runtime_error(fmt::format("no function is named {}", name));
}

std::string Session::call(std::string_view function, const std::vector<std::string>& arguments) {
  const FunctionId id = functionNamed(function);
  const Function& entry = program_->module()[id];
  std::vector<uint64_t> bits;
  for (size_t i = 0; i < entry.parameterTypes().size(); ++i) {
    const Type type = entry.parameterTypes()[i];
    bits.push_back(registerBits(type, must(parseLiteral(type, arguments.at(i)))));
  }
  if (!mutator_) mutator_.emplace(*runtime_);
  const absl::StatusOr<Outcome> ended = program_->call(*mutator_, id, bits);
  if (!failure_.empty()) return failure_;
  if (!ended.ok()) return std::string(ended.status().message());
  const Outcome& outcome = *ended;
  if (outcome.trap) {
    lastTrapLine_ = outcome.trap->line;
    return fmt::format("trap {}", nameIn(kTrapNames, outcome.trap->kind));
  }
  const Type type = entry.resultType();
  return type == Type::Void ? "" : formatLiteral(type, normalize(type, outcome.bits));
}

interp::Counts Session::counts() const {
  return dynamic_cast<const runtime::InterpretedProgram&>(*program_).counts();
}

}  // namespace weir::test
