#include "backend/aarch64/simulated_core.h"

#include <atomic>
#include <bit>
#include <cstring>

#include <llvm/Support/ErrorHandling.h>

#include "backend/aarch64/registers.h"
#include "backend/object_code.h"

namespace weir::backend::aarch64 {
namespace {

namespace a64 = vixl::aarch64;

// With 0 for their register.
constexpr uint32_t kReadZvaRegister = 0xD53B00E0;  // mrs x0, dczid_el0
constexpr uint32_t kZeroBlock = 0xD50B7420;        // dc zva, x0
constexpr uint64_t kZvaProhibited = 1U << 4;

constexpr uint64_t kPoison = 0x7FF8'DEAD'DEAD'DEAD;

// On the host too, general and float arguments each fill their own registers, and this comes back
// in one of each. So one signature stands for any function with that many arguments or fewer.
struct HostResult {
  uint64_t general;
  double floating;
};
using HostFunction = HostResult (*)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                                    uint64_t, uint64_t, double, double, double, double, double,
                                    double, double, double);

}  // namespace

SimulatedCore::SimulatedCore(std::span<const uint8_t> code)
    : a64::Simulator(&decoder),
      code_(code),
      stack_(std::make_unique_for_overwrite<uint8_t[]>(kStackSize)) {  // NOLINT(*-avoid-c-arrays)
  // VIXL adds a visitor that checks each instruction against a list of features, at some cost.
  decoder.visitors()->assign({this});
}

uintptr_t SimulatedCore::stackTop() const {
  return reinterpret_cast<uintptr_t>(stack_.get() + kStackSize);
}

bool SimulatedCore::isAboutToAccessNull() const {
  return ReadPc()->IsLoadOrStore() &&
         ReadRegister<uint64_t>(ReadPc()->GetRn(), a64::Reg31IsStackPointer) < kNullPages;
}

void SimulatedCore::call(const uint8_t* function,
                         llvm::function_ref<uintptr_t(uintptr_t)> recover) {
  WriteSp(stackTop());
  WriteLr(kEndOfSimAddress);
  WritePc(reinterpret_cast<const Instruction*>(function), NoBranchLog);
  while (ReadPc() != kEndOfSimAddress) {
    if (recover && isAboutToAccessNull()) {
      const uintptr_t resume = recover(reinterpret_cast<uintptr_t>(ReadPc()));
      if (resume != 0) WritePc(std::bit_cast<const Instruction*>(resume), NoBranchLog);
    }
    if (trace) trace(reinterpret_cast<const uint8_t*>(ReadPc()));
    pc_modified_ = false;
    decoder.Decode(ReadPc());
    IncrementPc();
  }
}

void SimulatedCore::VisitUnconditionalBranchToRegister(const Instruction* instruction) {
  const auto target = ReadRegister<uint64_t>(instruction->GetRn());
  if (instruction->Mask(a64::UnconditionalBranchToRegisterMask) == a64::BLR &&
      target - reinterpret_cast<uintptr_t>(code_.data()) >= code_.size()) {
    return callHost(target);
  }
  Simulator::VisitUnconditionalBranchToRegister(instruction);
}

void SimulatedCore::callHost(uintptr_t function) {
  const auto x = [this](unsigned number) { return ReadRegister<uint64_t>(number); };
  const auto d = [this](unsigned number) { return ReadDRegister(number); };
  if (aroundHostCall) aroundHostCall();
  const HostResult result =
      std::bit_cast<HostFunction>(function)(x(0), x(1), x(2), x(3), x(4), x(5), x(6), x(7), d(0),
                                            d(1), d(2), d(3), d(4), d(5), d(6), d(7));
  if (aroundHostCall) aroundHostCall();

  // Whatever a real callee may destroy is destroyed, so that code which relies on it fails here.
  constexpr RegisterSet kDestroyed = (kRegisters.allocatable - kRegisters.calleeSaved) |
                                     RegisterSet{kScratch, kMoveScratch, kFloatScratch, kLink};
  for (const Register reg : kDestroyed) {
    classOf(reg) == RegisterClass::Float ? WriteDRegisterBits(hardwareNumber(reg), kPoison)
                                         : WriteRegister(hardwareNumber(reg), kPoison);
  }
  WriteRegister(0, result.general);
  WriteDRegister(0, result.floating);
}

// A store-exclusive succeeds if the memory still holds what was loaded. Hardware would also notice
// a value that was changed and put back, but no loop that the back end emits can tell.
template <typename Word>
void SimulatedCore::runAtomic(const Instruction* instruction) {
  const auto address = ReadRegister<uint64_t>(instruction->GetRn(), a64::Reg31IsStackPointer);
  const std::atomic_ref<Word> word(*std::bit_cast<Word*>(address));
  const unsigned source = instruction->GetRs();
  const unsigned target = instruction->GetRt();
  if (instruction->Mask(a64::AtomicMemoryFMask) == a64::AtomicMemoryFixed) {
    const auto operand = ReadRegister<Word>(source);
    switch (instruction->Mask(a64::AtomicMemoryMask)) {
      case a64::SWPAL_w:
      case a64::SWPAL_x: return WriteRegister(target, word.exchange(operand));
      case a64::LDADDAL_w:
      case a64::LDADDAL_x: return WriteRegister(target, word.fetch_add(operand));
      case a64::LDCLRAL_w:
      case a64::LDCLRAL_x: return WriteRegister(target, word.fetch_and(~operand));
      case a64::LDSETAL_w:
      case a64::LDSETAL_x: return WriteRegister(target, word.fetch_or(operand));
      case a64::LDEORAL_w:
      case a64::LDEORAL_x: return WriteRegister(target, word.fetch_xor(operand));
      default: break;
    }
  } else {
    switch (instruction->Mask(a64::LoadStoreExclusiveMask)) {
      case a64::CASAL_w:
      case a64::CASAL_x: {
        auto found = ReadRegister<Word>(source);
        word.compare_exchange_strong(found, ReadRegister<Word>(target));
        return WriteRegister(source, found);
      }
      case a64::LDAXR_w:
      case a64::LDAXR_x: {
        const Word value = word.load();
        reservation_ = {address, value};
        return WriteRegister(target, value);
      }
      case a64::STLXR_w:
      case a64::STLXR_x: {
        const std::optional<Reservation> held = std::exchange(reservation_, std::nullopt);
        auto seen = static_cast<Word>(held ? held->value : 0);
        const bool isStored = held && held->address == address &&
                              word.compare_exchange_strong(seen, ReadRegister<Word>(target));
        return WriteRegister<uint32_t>(source, isStored ? 0 : 1);
      }
      default: break;
    }
  }
  llvm::report_fatal_error("the simulator has no host atomic for an instruction");
}

void SimulatedCore::VisitLoadStoreExclusive(const Instruction* instruction) {
  instruction->GetLdStXSizeLog2() == 3 ? runAtomic<uint64_t>(instruction)
                                       : runAtomic<uint32_t>(instruction);
}

void SimulatedCore::VisitAtomicMemory(const Instruction* instruction) {
  VisitLoadStoreExclusive(instruction);
}

void SimulatedCore::VisitSystem(const Instruction* instruction) {
  const unsigned reg = instruction->GetRt();
  const uint32_t encoding = instruction->GetInstructionBits() - reg;
  if (encoding == kReadZvaRegister) {
    // The register counts words of four bytes.
    return WriteRegister<uint64_t>(reg,
                                   (zvaBlockShift - 2) | (isZvaProhibited ? kZvaProhibited : 0));
  }
  if (encoding != kZeroBlock) return Simulator::VisitSystem(instruction);
  if (isZvaProhibited) llvm::report_fatal_error("DC ZVA ran although it is prohibited");
  const uint64_t size = uint64_t{1} << zvaBlockShift;
  std::memset(std::bit_cast<void*>(ReadRegister<uint64_t>(reg) & -size), 0, size);
}

}  // namespace weir::backend::aarch64
