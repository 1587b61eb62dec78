#include "tools/optdriver/stray_faults.h"

#include <csignal>
#include <cstring>
#include <string_view>
#include <tuple>
#include <unistd.h>

#include "tools/optdriver/report.h"

namespace weir::optdriver {
namespace {

void put(std::string_view text) { std::ignore = write(STDERR_FILENO, text.data(), text.size()); }

template <EngineKind kEngine>
void onFault(int signal) {
  put("optdriver: error: stopped by SIG");
  put(sigabbrev_np(signal));
  put(kEngine == EngineKind::Native
          ? ". Compiled code trusts types, unchecked operations and raw addresses; "
            "'optdriver run --engine=interp' checks the first two and names the line\n"
          : ". The interpreter trusts only raw addresses, lowered forms and C functions\n");
  _exit(static_cast<int>(ExitStatus::FailedCheck));
}

}  // namespace

void reportStrayFaults(EngineKind engine) {
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) {
    std::signal(signal, engine == EngineKind::Native ? onFault<EngineKind::Native>
                                                     : onFault<EngineKind::Interpreter>);
  }
}

}  // namespace weir::optdriver
