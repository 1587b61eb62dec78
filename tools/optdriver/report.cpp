#include "tools/optdriver/report.h"

#include <string>

#include <fmt/core.h>

#include "ir/name_table.h"

namespace weir::optdriver {

ExitStatus report(const absl::Status& status) {
  if (status.ok()) return ExitStatus::Success;
  const std::string message(status.message());
  const bool namesItsPlace = message.find(": error: ") < message.find('\n');
  fmt::print(stderr, "{}{}\n", namesItsPlace ? "" : "optdriver: error: ", message);
  return absl::IsInternal(status) ? ExitStatus::FailedCheck : ExitStatus::BadInput;
}

ExitStatus report(std::string_view fileName, const Trap& trap, std::string_view details) {
  fmt::print(stderr, "{}:{}: trap: {}\n{}", fileName, trap.line, nameIn(kTrapNames, trap.kind),
             details);
  return ExitStatus::Trapped;
}

}  // namespace weir::optdriver
