// What --counts and --gc-stats print on stderr: one `name: number` on each line.
#pragma once

#include "interp/counts.h"
#include "runtime/statistics.h"

namespace weir::optdriver {

void printCounts(const interp::Counts& counts);
void printStatistics(const runtime::Statistics& statistics);

}  // namespace weir::optdriver
