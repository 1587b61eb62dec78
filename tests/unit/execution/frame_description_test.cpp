// Runs code one instruction at a time, and at each unwinds to the host by the frame descriptions.
// That must give the stack pointer and the callee-saved registers that the host called with.
#include <csignal>
#include <optional>
#include <set>
#include <ucontext.h>

#include <fmt/core.h>

#include "jit/installed_code.h"
#include "tests/unit/execution/embedder.h"

#ifdef WEIR_SIMULATES_AARCH64
#include "backend/aarch64/simulated_core.h"
#endif

namespace weir::test {
namespace {

using backend::FrameDescription;
using backend::Register;

struct Machine {
  uintptr_t pc = 0;
  uintptr_t stackPointer = 0;
  uintptr_t link = 0;  // On AArch64.
  std::array<uint64_t, backend::kRegisterCount> registers{};
};

class Unwinder final : public CodeObserver {
 public:
  void onInstalled(const InstalledCode& code, std::span<const uint8_t> /*bytes*/) override {
    for (const InstalledFunction& function : code.functions) functions_.push_back(&function);
  }
  void onFreed(const InstalledCode& /*code*/) override {}

  const uint8_t* firstStub() const { return functions_.front()->code.data(); }

  void check(Machine machine) {
    const InstalledFunction* const innermost = functionAt(machine.pc);
    if (innermost == nullptr) return;
    const uintptr_t offset = machine.pc - innermost->address();
    for (uintptr_t pc = machine.pc; const InstalledFunction* function = functionAt(pc);
         pc = machine.pc - 1) {
      toCaller(machine, function->tables.frame, pc - function->address());
    }
    if (!host) host = machine;
    bool isRight = machine.pc == host->pc && machine.stackPointer == host->stackPointer;
    for (const Register reg : calleeSaved) {
      isRight &= machine.registers[indexOf(reg)] == host->registers[indexOf(reg)];
    }
    visited.insert(innermost->name);
    if (!isRight) failures.push_back(fmt::format("{}+{}", innermost->name, offset));
  }

  uint32_t pushedByCall = 0;
  backend::RegisterSet calleeSaved;
  std::optional<Machine> host;  // As the first instruction finds it.
  std::set<std::string> visited;
  std::vector<std::string> failures;

 private:
  const InstalledFunction* functionAt(uintptr_t pc) const {
    for (const InstalledFunction* function : functions_) {
      if (pc - function->address() < function->code.size()) return function;
    }
    return nullptr;
  }

  void toCaller(Machine& machine, const FrameDescription& frame, uintptr_t offset) const {
    FrameDescription::Row row{.frameSize = pushedByCall};
    for (const FrameDescription::Row& each : frame.rows) {
      if (each.offset <= offset) row = each;
    }
    const uintptr_t base =
        row.frameSize + (row.anchor == Register::None ? machine.stackPointer
                                                      : machine.registers[indexOf(row.anchor)]);
    const auto wordAt = [&](int32_t at) { return *std::bit_cast<const uint64_t*>(base + at); };
    machine.pc = pushedByCall != 0 ? wordAt(backend::kReturnAddressOffset) : machine.link;
    machine.link = 0;
    for (size_t i = 0; i < row.savedCount; ++i) {
      const auto [reg, at] = frame.saved[i];
      (reg == Register::None ? machine.pc : machine.registers[indexOf(reg)]) = wordAt(at);
    }
    machine.stackPointer = base;
  }

  std::vector<const InstalledFunction*> functions_;
};

using Entry = int64_t (*)(void*, int64_t, void*);

#if defined(__x86_64__)

Unwinder*& stepping() {
  static Unwinder* unwinder = nullptr;
  return unwinder;
}

constexpr greg_t kTrapFlag = 0x100;

// It allocates only when it has interrupted compiled code or a stub, and so never inside `malloc`.
void onStep(int /*signal*/, siginfo_t* /*info*/, void* context) {
  auto& state = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  state[REG_EFL] = (state[REG_EFL] & ~kTrapFlag) | (stepping() != nullptr ? kTrapFlag : 0);
  if (stepping() == nullptr) return;
  Machine machine{static_cast<uintptr_t>(state[REG_RIP]), static_cast<uintptr_t>(state[REG_RSP])};
  machine.registers[3] = state[REG_RBX];
  machine.registers[5] = state[REG_RBP];
  for (int i = 12; i <= 15; ++i) machine.registers[i] = state[REG_R8 + i - 8];
  stepping()->check(machine);
}

void stepOnHost(Unwinder& unwinder, const std::function<void()>& run) {
  unwinder.pushedByCall = backend::kWordSize;
  unwinder.calleeSaved = backend::RegisterSet(0xF028);
  struct sigaction action = {};
  struct sigaction previous = {};
  action.sa_sigaction = onStep;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGTRAP, &action, &previous);
  stepping() = &unwinder;
  (void)raise(SIGTRAP);
  run();
  stepping() = nullptr;
  sigaction(SIGTRAP, &previous, nullptr);
}

#endif

class FrameDescriptions : public Embedder {
 protected:
  /// False if this build cannot step through the target's code.
  bool step([[maybe_unused]] Unwinder& unwinder, [[maybe_unused]] const void* entry,
            [[maybe_unused]] int64_t x, [[maybe_unused]] void* bytes) {
#ifdef WEIR_SIMULATES_AARCH64
    if (engine().isSimulated()) {
      // The stubs come first in the engine's memory, and all else soon after.
      backend::aarch64::SimulatedCore core({unwinder.firstStub(), size_t{1} << 20});
      anchor().stackLimit = 0;
      unwinder.calleeSaved = backend::RegisterSet(0x0000'FF00'1FF8'0000);
      for (const Register reg : unwinder.calleeSaved) {
        classOf(reg) == backend::RegisterClass::Float
            ? core.WriteDRegisterBits(hardwareNumber(reg), indexOf(reg))
            : core.WriteRegister<uint64_t>(hardwareNumber(reg), indexOf(reg));
      }
      core.trace = [&](const uint8_t* pc) {
        Machine machine{reinterpret_cast<uintptr_t>(pc),
                        core.ReadRegister<uint64_t>(31, vixl::aarch64::Reg31IsStackPointer),
                        core.ReadRegister<uint64_t>(30)};
        for (unsigned i = 0; i < 31; ++i) {
          machine.registers[i] = core.ReadRegister<uint64_t>(i);
          machine.registers[backend::kRegistersPerClass + i] = core.ReadDRegisterBits(i);
        }
        unwinder.check(machine);
      };
      core.WriteRegister(0, thread());
      core.WriteRegister(1, x);
      core.WriteRegister(2, bytes);
      core.call(static_cast<const uint8_t*>(entry));
      return true;
    }
#endif
#if defined(__x86_64__)
    stepOnHost(unwinder, [&] { std::bit_cast<Entry>(entry)(thread(), x, bytes); });
    return true;
#else
    return false;
#endif
  }
};

TEST_P(FrameDescriptions, LeadToTheHostFromEveryInstruction) {
  const auto unwinder = std::make_shared<Unwinder>();
  engine().addObserver(unwinder);
  const Program program = compile(R"(
extern @many(i64, i64, i64, i64, i64, i64, i64, i64, i64) -> i64
func @leaf(%x: i64, %bytes: ptr) -> i64 noinline {
  gc.call poll()
  fill_raw.i8 [%bytes], 1, %x
  copy_raw.i8 %bytes, 0, %bytes, 1, %x
  %small = cmp.lt %x, 5
  branch %small, early, late
early:
  return 1
late:
  %large = cmp.gt %x, 100
  branch %large, seldom, usual, probability 0.001
seldom:
  %t = thread
  call @collect(%t)
  jump usual
usual:
  %q = div 100, %x
  return %q
}
func @f(%x: i64, %bytes: ptr) -> i64 {
  %real = convert.f64 %x
  store_raw.f64 [%bytes], %real
  %a = call @leaf(%x, %bytes)
  %b = call @leaf(%a, %bytes)
  gc.call poll()
  %c = call @many(%a, %b, %x, 1, 2, 3, 4, 5, 6)
  store_raw.f64 [%bytes], %real
  %ab = add %a, %b
  %abc = add %ab, %c
  %r = add %abc, %x
  return %r
})");
  onPoll = [] {};
  std::vector<uint8_t> bytes(1000);
  const void* entry = must(program.code->entryPoint(program["f"]));
  engine().setHooks(
      {.onUnbound = [&](void*, std::string_view name) { bind(name, [] { return int64_t{0}; }); }});
  if (!step(*unwinder, entry, std::ssize(bytes) - 1, bytes.data())) GTEST_SKIP();
  EXPECT_THAT(unwinder->failures, testing::IsEmpty());
  EXPECT_THAT(
      unwinder->visited,
      testing::IsSupersetOf({"f.entry", "f", "leaf", "gc.poll", "gc.poll.floats", "copy8",
                             "extern_stubs", "call_bound_host", "call_host", "unbound", "trap"}));
}

INSTANTIATE_TEST_SUITE_P(, FrameDescriptions, testing::ValuesIn(allSettings()));

}  // namespace
}  // namespace weir::test
