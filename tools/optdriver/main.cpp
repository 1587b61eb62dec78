#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <new>

#include <llvm/Support/ErrorHandling.h>

#include "tools/optdriver/bench_command.h"
#include "tools/optdriver/compile.h"
#include "tools/optdriver/options.h"
#include "tools/optdriver/reduce.h"
#include "tools/optdriver/report.h"
#include "tools/optdriver/run.h"

namespace weir::optdriver {
namespace {

// Any thread may get here, with compiled frames below it, so nothing can be thrown.
[[noreturn]] void exitOutOfMemory() {
  std::fputs("optdriver: error: out of memory\n", stderr);
  std::_Exit(static_cast<int>(ExitStatus::BadInput));
}

ExitStatus dispatch(std::span<char*> words) {
  std::set_new_handler(exitOutOfMemory);
  llvm::install_bad_alloc_error_handler(
      [](void* /*data*/, const char* /*reason*/, bool /*diagnose*/) { exitOutOfMemory(); });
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
