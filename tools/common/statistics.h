#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/common/statistics.h"

namespace weir::tools {

/// A line "name: count" on stderr.
void printCount(std::string_view name, uint64_t count);

/// What --gc-stats prints.
void printStatistics(const runtime::Statistics& statistics);

}  // namespace weir::tools
