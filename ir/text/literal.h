#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "weir/types.h"

namespace weir {

/// Reads `42`, `-0x2f`, `1.5e3`, `nan`, `true` or `null` as a value in the form of evaluate.h.
absl::StatusOr<int64_t> parseLiteral(Type type, std::string_view text);

/// The shortest text that parseLiteral reads back to the same bits.
std::string formatLiteral(Type type, int64_t value);

}  // namespace weir
