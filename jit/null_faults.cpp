#include "jit/null_faults.h"

#include <algorithm>
#include <csignal>
#include <ucontext.h>
#include <utility>

namespace weir {
namespace {

// A signal handler has no argument of its own, so these two cannot be anything but static.
const NullFaultScope*& innermostScope() {
  thread_local const NullFaultScope* scope = nullptr;
  return scope;
}
const struct sigaction& previousAction();

auto& programCounter(void* context) {
  mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
#if defined(__aarch64__)
  return machine.pc;
#else
  return machine.gregs[REG_RIP];
#endif
}

void onFault(int signal, siginfo_t* info, void* context) {
  auto& pc = programCounter(context);
  if (const NullFaultScope* scope = innermostScope();
      scope != nullptr && reinterpret_cast<uintptr_t>(info->si_addr) < backend::kNullPages) {
    if (const uintptr_t resume = scope->recover(pc); resume != 0) {
      pc = static_cast<std::remove_reference_t<decltype(pc)>>(resume);
      return;
    }
  }
  const struct sigaction& previous = previousAction();
  if ((previous.sa_flags & SA_SIGINFO) != 0) return previous.sa_sigaction(signal, info, context);
  if (previous.sa_handler != SIG_DFL && previous.sa_handler != SIG_IGN)
    return previous.sa_handler(signal);
  sigaction(signal, &previous, nullptr);
  (void)raise(signal);
}

const struct sigaction& previousAction() {
  static const struct sigaction kPrevious = [] {
    struct sigaction action = {};
    action.sa_sigaction = onFault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    struct sigaction previous = {};
    sigaction(SIGSEGV, &action, &previous);
    return previous;
  }();
  return kPrevious;
}

}  // namespace

void installNullFaultHandler() { previousAction(); }

NullFaultScope::NullFaultScope(const CodeMemory& memory, const CodeMap& code,
                               const uint8_t* unwindStub, backend::Invocation& invocation)
    : memory_(memory),
      code_(code),
      unwindStub_(unwindStub),
      invocation_(invocation),
      outer_(std::exchange(innermostScope(), this)) {}

NullFaultScope::~NullFaultScope() { innermostScope() = outer_; }

// Compiled code holds no lock, so once the fault is known to be there the code map may be used.
uintptr_t NullFaultScope::recover(uintptr_t pc) const {
  const InstalledFunction* function = memory_.contains(pc) ? code_.find(pc + 1) : nullptr;
  if (function == nullptr) return 0;
  const uintptr_t offset = pc - function->address();
  const auto& traps = function->tables.traps;
  const auto site = std::ranges::upper_bound(traps, offset, {}, &backend::TrapSite::returnOffset);
  if (site == traps.end() || site->faultsFrom > offset) return 0;
  invocation_.trapReturnAddress = function->address() + site->returnOffset;
  return reinterpret_cast<uintptr_t>(unwindStub_);
}

}  // namespace weir
