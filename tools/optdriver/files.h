#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>

namespace weir::optdriver {

/// Reads a whole file, or standard input for "-".
absl::StatusOr<std::string> readInput(const std::string& path);

/// Writes to a file, or to standard output for "-". A regular file is replaced in one step, so a
/// failure leaves it as it was.
absl::Status writeOutput(const std::string& path, std::string_view text);

}  // namespace weir::optdriver
