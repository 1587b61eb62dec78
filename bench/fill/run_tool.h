#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weir::bench {

/// Runs a program with `input` on its standard input, and gives its standard output. A name with no
/// slash is looked for on the PATH.
std::string runTool(const std::vector<std::string>& command, std::string_view input);

}  // namespace weir::bench
