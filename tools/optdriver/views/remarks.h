#pragma once

#include <string>
#include <string_view>

#include "passes/common/remarks.h"

namespace weir::optdriver {

std::vector<Remark> inSourceOrder(const Remarks& remarks);

/// One sentence, without its place.
std::string describe(const Remark& remark);

/// By source line, one to a row, as a compiler's diagnostics are.
std::string remarksAsText(const Remarks& remarks, std::string_view fileName);
std::string remarksAsJson(const Remarks& remarks, std::string_view fileName);
/// The totals, and the elided and the kept barriers by their reasons.
std::string summarize(const Remarks& remarks);

}  // namespace weir::optdriver
