// How a command ends: its message on stderr and its exit status.
#pragma once

#include <cstdint>
#include <string_view>

#include <absl/status/status.h>

#include "weir/runtime_interface.h"

namespace weir::optdriver {

enum class ExitStatus : uint8_t {
  Success = 0,
  BadInput = 1,
  FailedCheck = 2,  // The verifier, the interpreter or GC stress found wrong code.
  Trapped = 3,
};

/// Prints the status unless it is OK. An internal error is a failed check; any other is bad input.
ExitStatus report(const absl::Status& status);

ExitStatus report(std::string_view fileName, const Trap& trap, std::string_view details = {});

}  // namespace weir::optdriver
