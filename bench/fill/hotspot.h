#pragma once

#include <span>
#include <string>
#include <vector>

#include "bench/fill/workload.h"

namespace weir::bench {

/// Nanoseconds for one `Arrays.fill`, by row, under the JVM `java` with one more option.
std::vector<double> timeHotSpot(const std::string& java, const std::string& option,
                                std::span<const Row> rows);

}  // namespace weir::bench
