#include "jit/null_faults.h"

#include <algorithm>
#include <csignal>
#include <mutex>
#include <ucontext.h>

#if defined(__aarch64__)
#include "backend/aarch64/registers.h"
#else
#include "backend/x86_64/registers.h"
#endif

namespace weir {
namespace {

struct Handler {
  Handler();

  std::shared_mutex mutex;
  std::vector<const NullFaultRegistration*> registrations;
  struct sigaction previous = {};
};

// A signal handler has no argument of its own, so this cannot be anything but static. It is never
// destroyed, as an engine may be static too.
Handler& handler() {
  static auto* const kHandler = new Handler;
  return *kHandler;
}

/// The program counter, and CallingConvention::callee.
auto registersIn(void* context) {
  mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
#if defined(__aarch64__)
  return std::tie(machine.pc, machine.regs[indexOf(backend::aarch64::kConvention.callee)]);
#else
  static_assert(backend::x86_64::kConvention.callee == backend::generalRegister(11));
  return std::tie(machine.gregs[REG_RIP], machine.gregs[REG_R11]);
#endif
}

// The fault is synchronous, and code that holds one of these locks does not fault.
bool recoverInAnyEngine(void* context) {
  const std::shared_lock lock(handler().mutex);
  return std::ranges::any_of(handler().registrations,
                             [&](const auto* engine) { return engine->recover(context); });
}

void onFault(int signal, siginfo_t* info, void* context) {
  const bool isNearNull =
      info->si_code > 0 && reinterpret_cast<uintptr_t>(info->si_addr) < backend::kNullPages;
  if (isNearNull && recoverInAnyEngine(context)) return;
  const struct sigaction& previous = handler().previous;
  if ((previous.sa_flags & SA_SIGINFO) != 0) return previous.sa_sigaction(signal, info, context);
  if (previous.sa_handler != SIG_DFL && previous.sa_handler != SIG_IGN)
    return previous.sa_handler(signal);
  sigaction(signal, &previous, nullptr);
  (void)raise(signal);
}

Handler::Handler() {
  struct sigaction action = {};
  action.sa_sigaction = onFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &previous);
}

}  // namespace

NullFaultRegistration::NullFaultRegistration(const CodeMap& code, uintptr_t faultStub)
    : code_(code), faultStub_(faultStub) {
  const std::scoped_lock lock(handler().mutex);
  handler().registrations.push_back(this);
}

NullFaultRegistration::~NullFaultRegistration() {
  const std::scoped_lock lock(handler().mutex);
  std::erase(handler().registrations, this);
}

bool NullFaultRegistration::recover(void* context) const {
  auto [pc, callee] = registersIn(context);
  using Word = std::remove_reference_t<decltype(pc)>;
  const uintptr_t site = code_.siteFaultingAt(pc);
  if (site == 0) return false;
  callee = static_cast<Word>(site);
  pc = static_cast<Word>(faultStub_);
  return true;
}

}  // namespace weir
