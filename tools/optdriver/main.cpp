#include <cstddef>

#include "tools/optdriver/bench/command.h"
#include "tools/optdriver/compile.h"
#include "tools/optdriver/options.h"
#include "tools/optdriver/reduce.h"
#include "tools/optdriver/report.h"
#include "tools/optdriver/run.h"

namespace weir::optdriver {
namespace {

ExitStatus dispatch(std::span<char*> words) {
  const absl::StatusOr<Options> options = parseCommandLine(words);
  if (!options.ok()) return report(options.status());
  switch (options->command) {
    case Command::ListPasses: return listPassesCommand(*options);
    case Command::Run: return runCommand(*options);
    case Command::Bench: return benchCommand(*options);
    case Command::Reduce: return reduceCommand(*options);
    case Command::Compile: break;
  }
  return compileCommand(*options);
}

}  // namespace
}  // namespace weir::optdriver

int main(int argc, char** argv) {
  return static_cast<int>(weir::optdriver::dispatch({argv, static_cast<size_t>(argc)}));
}
