// With the trap flag set, the processor raises SIGTRAP after each instruction. The handler runs on
// a stack of its own, so it disturbs no frame, and finds its trace at the bottom of that stack.
#include "tools/optdriver/bench/instruction_counts.h"

#include <array>
#include <atomic>
#include <bit>
#include <csignal>
#include <memory>
#include <span>
#ifdef __x86_64__

#include <ucontext.h>

#include <Zydis/Zydis.h>

namespace weir::bench {
namespace {

constexpr greg_t kTrapFlag = 0x100;

struct Trace {
  std::span<const uint8_t*> addresses;
  size_t count;
  std::atomic<bool> hasEnded;
  std::array<std::byte, size_t{128} << 10> stack;
};

void onStep(int /*signal*/, siginfo_t* /*information*/, void* interrupted) {
  auto& context = *static_cast<ucontext_t*>(interrupted);
  auto& trace = *static_cast<Trace*>(context.uc_stack.ss_sp);
  greg_t* registers = context.uc_mcontext.gregs;
  if (trace.hasEnded || trace.count == trace.addresses.size()) {
    registers[REG_EFL] &= ~kTrapFlag;
    return;
  }
  trace.addresses[trace.count++] = std::bit_cast<const uint8_t*>(registers[REG_RIP]);
  registers[REG_EFL] |= kTrapFlag;
}

}  // namespace

std::optional<std::vector<const uint8_t*>> traceInstructions(llvm::function_ref<void()> run,
                                                             size_t limit) {
  std::vector<const uint8_t*> addresses(limit);
  const auto trace = std::make_unique<Trace>();
  trace->addresses = addresses;

  const stack_t stack{.ss_sp = trace.get(), .ss_size = sizeof(Trace)};
  stack_t formerStack;
  sigaltstack(&stack, &formerStack);
  struct sigaction action{};
  action.sa_sigaction = onStep;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  struct sigaction formerAction{};
  sigaction(SIGTRAP, &action, &formerAction);

  raise(SIGTRAP);
  run();
  trace->hasEnded = true;

  sigaction(SIGTRAP, &formerAction, nullptr);
  sigaltstack(&formerStack, nullptr);
  if (trace->count == limit) return std::nullopt;
  addresses.resize(trace->count);
  return addresses;
}

void InstructionCounts::add(const uint8_t* instruction, double weight) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction decoded{};
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
  ZydisDecoderDecodeFull(&decoder, instruction, ZYDIS_MAX_INSTRUCTION_LENGTH, &decoded,
                         operands.data());
  ZydisOperandActions actions = 0;
  for (const ZydisDecodedOperand& operand : std::span(operands).first(decoded.operand_count)) {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.type == ZYDIS_MEMOP_TYPE_MEM &&
        decoded.mnemonic != ZYDIS_MNEMONIC_NOP) {
      actions |= operand.actions;
    }
  }
  instructions += weight;
  if ((actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0) loads += weight;
  if ((actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) stores += weight;
  if (decoded.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE) branches += weight;
}

}  // namespace weir::bench

#else  // Elsewhere a process cannot single-step itself.

namespace weir::bench {

std::optional<std::vector<const uint8_t*>> traceInstructions(llvm::function_ref<void()> run,
                                                             size_t /*limit*/) {
  run();
  return std::nullopt;
}

void InstructionCounts::add(const uint8_t* /*instruction*/, double weight) {
  instructions += weight;
}

}  // namespace weir::bench

#endif
