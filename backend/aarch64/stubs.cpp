#include <cstddef>

#include <llvm/Support/MathExtras.h>

#include "backend/aarch64/assembler.h"
#include "backend/aarch64/hooks.h"
#include "backend/aarch64/range_stubs.h"
#include "backend/aarch64/registers.h"

namespace weir::backend::aarch64 {
namespace {

constexpr uint32_t kStubAlignment = 16;
constexpr unsigned kWordShift = 3;

constexpr int64_t alignedForStack(size_t bytes) {
  return static_cast<int64_t>(llvm::alignTo<kStackAlignment>(bytes));
}

class StubEmitter {
 public:
  explicit StubEmitter(const GcModel& model) : model_(model) {}

  Stubs run(llvm::ArrayRef<RuntimeFunction> entries, Cpu cpu) {
    Stubs stubs;
    emitEnterAndTrap(stubs);
    for (size_t i = 0; i < entries.size(); ++i) {
      stubs.runtime.push_back(emitRuntimeStub(model_.entries[i], entries[i], false));
      stubs.runtimeWithFloats.push_back(emitRuntimeStub(model_.entries[i], entries[i], true));
    }
    emitFillStubs(as_, labelCount_, cpu, stubs);
    emitCopyStubs(as_, labelCount_, stubs);
    stubs.bytes = as_.finish();
    return stubs;
  }

 private:
  Label newLabel() { return static_cast<Label>(labelCount_++); }

  uint32_t start() {
    as_.makeRoom();
    as_.align(kStubAlignment);
    return as_.offset();
  }

  a64::MemOperand anchor(size_t field, Register spare) {
    return as_.at(wide(kThread), model_.thread.anchor + static_cast<int64_t>(field), kWordShift,
                  spare);
  }

  /// To or from consecutive words, from the stack pointer up.
  void transferPacked(Transfer transfer, RegisterSet registers) {
    int64_t offset = 0;
    for (const Register reg : registers) {
      as_.transferWord(transfer, reg, std::exchange(offset, offset + kWordSize));
    }
  }

  void pushStackArguments(const a64::Register& count, const a64::Register& arguments) {
    const a64::Register scratch = wide(kScratch);
    const Label next = newLabel();
    const Label done = newLabel();
    as_.jumpIfZero(count, true, done);
    as_.sub(scratch, a64::sp, a64::Operand(count, a64::LSL, kWordShift));
    as_.and_(a64::sp, scratch, -int64_t{kStackAlignment});
    as_.bind(next);
    as_.sub(count, count, 1);
    as_.ldr(scratch, a64::MemOperand(arguments, count, a64::LSL, kWordShift));
    as_.str(scratch, a64::MemOperand(a64::sp, count, a64::LSL, kWordShift));
    as_.jumpIfZero(count, false, next);
    as_.bind(done);
  }

  // A trap unwinds by restoring the stack pointer that was saved on entry.
  void emitEnterAndTrap(Stubs& stubs) {
    const a64::Register invocation = a64::x19;
    const a64::Register scratch = wide(kScratch);
    const auto field = [&](size_t offset) {
      return a64::MemOperand(invocation, static_cast<int64_t>(offset));
    };
    constexpr RegisterSet kSaved = kRegisters.calleeSaved | RegisterSet{kThread, kLink};
    constexpr int64_t kFrameSize = alignedForStack(size_t{kWordSize} * kSaved.size());
    const Label leave = newLabel();

    stubs.enter = start();
    as_.sub(a64::sp, a64::sp, kFrameSize);
    transferPacked(Transfer::Store, kSaved);
    as_.mov(wide(kThread), a64::x0);
    as_.mov(invocation, a64::x1);
    as_.mov(scratch, a64::sp);
    as_.str(scratch, field(offsetof(Invocation, hostStackPointer)));
    as_.ldr(a64::x0, field(offsetof(Invocation, stackArgumentCount)));
    as_.ldr(a64::x1, field(offsetof(Invocation, stackArguments)));
    pushStackArguments(a64::x0, a64::x1);
    for (size_t i = 0; i < Invocation::kMostRegisterArguments; i += 2) {
      as_.ldp(wide(kGeneralArguments[i]), wide(kGeneralArguments[i + 1]),
              field(offsetof(Invocation, generalArguments) + (i * kWordSize)));
      as_.ldp(sizedFloat(kFloatArguments[i], 64), sizedFloat(kFloatArguments[i + 1], 64),
              field(offsetof(Invocation, floatArguments) + (i * kWordSize)));
    }
    as_.ldr(scratch, field(offsetof(Invocation, code)));
    // Another thread may have installed the code, over instructions that this one has prefetched.
    as_.isb();
    as_.blr(scratch);
    as_.str(a64::x0, field(offsetof(Invocation, generalResult)));
    as_.str(a64::d0, field(offsetof(Invocation, floatResult)));
    as_.bind(leave);
    as_.ldr(scratch, field(offsetof(Invocation, hostStackPointer)));
    as_.mov(a64::sp, scratch);
    transferPacked(Transfer::Load, kSaved);
    as_.add(a64::sp, a64::sp, kFrameSize);
    as_.ret();

    stubs.trap = start();
    as_.ldr(invocation, anchor(offsetof(FrameAnchor, entryFrame), kScratch));
    as_.str(wide(kLink), field(offsetof(Invocation, trapReturnAddress)));
    stubs.unwind = as_.offset();
    as_.ldr(invocation, anchor(offsetof(FrameAnchor, entryFrame), kScratch));
    as_.jump(leave);
  }

  // The stub's frame ends in an ExitFrame, with the floats below it.
  uint32_t emitRuntimeStub(const RuntimeEntry& entry, RuntimeFunction function, bool keepsFloats) {
    const RegisterSet generals = kRegisters.allocatable & RegisterSet::of(RegisterClass::General);
    // The C function keeps callee-saved registers, but the collector must be able to update them.
    const RegisterSet kept = entry.isSafepoint ? generals : generals - kRegisters.calleeSaved;
    const RegisterSet floats =
        keepsFloats ? kRegisters.allocatable - generals - kRegisters.calleeSaved : RegisterSet{};
    const int64_t frameSize =
        alignedForStack(sizeof(ExitFrame) + (size_t{kWordSize} * floats.size()));
    const int64_t exitFrame = frameSize - int64_t{sizeof(ExitFrame)};
    const auto transferAll = [&](Transfer transfer) {
      transferPacked(transfer, floats);
      for (const Register reg : kept) {
        as_.transferWord(transfer, reg, exitFrame + (int64_t{kWordSize} * hardwareNumber(reg)));
      }
      as_.transferWord(transfer, kLink, frameSize + kReturnAddressOffset);
    };

    const uint32_t offset = start();
    as_.sub(a64::sp, a64::sp, frameSize);
    transferAll(Transfer::Store);
    as_.copy(kGeneralArguments[0], kThread);
    for (size_t i = 0; i < entry.parameterTypes.size(); ++i) {
      as_.copy(kGeneralArguments[i + 1], kRuntimeArguments[i]);
    }
    if (entry.isSafepoint) {
      as_.add(wide(kScratch), a64::sp, exitFrame);
      as_.str(wide(kScratch), anchor(offsetof(FrameAnchor, exitFrame), kMoveScratch));
    }
    as_.materialize(kScratch, reinterpret_cast<uint64_t>(function));
    as_.blr(wide(kScratch));
    if (entry.resultType != Type::Void) as_.copy(kRuntimeArguments[0], kConvention.generalResult);
    if (entry.isSafepoint)
      as_.str(a64::xzr, anchor(offsetof(FrameAnchor, exitFrame), kMoveScratch));
    transferAll(Transfer::Load);
    as_.add(a64::sp, a64::sp, frameSize);
    as_.ret();
    return offset;
  }

  const GcModel& model_;
  std::vector<Reach> reaches_;
  Assembler as_{reaches_};
  uint32_t labelCount_ = 0;
};

}  // namespace

Stubs emitStubs(const GcModel& model, llvm::ArrayRef<RuntimeFunction> entries, Cpu cpu) {
  return StubEmitter(model).run(entries, cpu);
}

}  // namespace weir::backend::aarch64
