#include "backend/aarch64/simulated_core.h"

#include <atomic>
#include <bit>
#include <cstring>
#include <tuple>

#include <llvm/Support/ErrorHandling.h>

#include "backend/aarch64/registers.h"
#include "backend/target.h"

namespace weir::backend::aarch64 {
namespace {

namespace a64 = vixl::aarch64;

// With 0 for their register.
constexpr uint32_t kReadZvaRegister = 0xD53B00E0;  // mrs x0, dczid_el0
constexpr uint32_t kZeroBlock = 0xD50B7420;        // dc zva, x0
constexpr uint64_t kZvaProhibited = 1U << 4;

constexpr uint64_t kPoison = 0x7FF8'DEAD'DEAD'DEAD;

// On the host too, general and float arguments each fill their own registers, the rest take a word
// of stack each, and this comes back in one register of each class. A large struct is passed as
// consecutive words of stack. So one signature stands for any function.
struct HostResult {
  uint64_t general;
  double floating;
};

struct HostArguments {
  static constexpr size_t kGeneralRegisters = 6;
  static constexpr size_t kMostArguments = 256;

  std::array<uint64_t, kGeneralRegisters> generals;
  std::array<double, kFloatArguments.size()> floats;

  template <typename... Stack>
  HostResult passTo(uintptr_t function, const Stack&... stack) const {
    const auto call = [&](auto... registers) {
      using Function = HostResult (*)(decltype(registers)..., Stack...);
      return std::bit_cast<Function>(function)(registers..., stack...);
    };
    return std::apply(call, std::tuple_cat(generals, floats));
  }
};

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

void SimulatedCore::call(const uint8_t* function, const SimulatedCode* running) {
  running_ = running;
  WriteSp(stackTop());
  WriteLr(kEndOfSimAddress);
  WritePc(reinterpret_cast<const Instruction*>(function), NoBranchLog);
  while (ReadPc() != kEndOfSimAddress) {
    if (running != nullptr && isAboutToAccessNull()) {
      if (const uintptr_t site = running->siteFaultingAt(reinterpret_cast<uintptr_t>(ReadPc()))) {
        WriteRegister(hardwareNumber(kConvention.callee), site);
        WritePc(std::bit_cast<const Instruction*>(running->addressOf(Stub::Fault)), NoBranchLog);
      }
    }
    if (trace) trace(reinterpret_cast<const uint8_t*>(ReadPc()));
    ++executed;
    pc_modified_ = false;
    decoder.Decode(ReadPc());
    IncrementPc();
  }
}

void SimulatedCore::VisitUnconditionalBranchToRegister(const Instruction* instruction) {
  const auto target = ReadRegister<uint64_t>(instruction->GetRn());
  const uint32_t kind = instruction->Mask(a64::UnconditionalBranchToRegisterMask);
  if (kind == a64::RET || target - reinterpret_cast<uintptr_t>(code_.data()) < code_.size() ||
      (running_ != nullptr && running_->contains(target))) {
    return Simulator::VisitUnconditionalBranchToRegister(instruction);
  }
  callHost(target, kind == a64::BLR ? reinterpret_cast<uintptr_t>(instruction->GetNextInstruction())
                                    : ReadRegister<uint64_t>(hardwareNumber(kLink)));
}

void SimulatedCore::callHost(uintptr_t function, uintptr_t returnAddress) {
  HostArguments arguments{};
  for (unsigned i = 0; i < arguments.generals.size(); ++i) {
    arguments.generals[i] = ReadRegister<uint64_t>(i);
  }
  for (unsigned i = 0; i < arguments.floats.size(); ++i) arguments.floats[i] = ReadDRegister(i);
  llvm::ArrayRef<Type> types;
  if (running_ != nullptr) types = running_->argumentTypesAt(returnAddress);

  // The host has two general registers fewer, so its stack arguments are not just a copy of these.
  std::optional<std::array<uint64_t, HostArguments::kMostArguments>> stack;
  if (!types.empty()) stack.emplace();
  const auto* words = ReadRegister<const uint64_t*>(31, a64::Reg31IsStackPointer);
  ArgumentPlaces places(kConvention);
  size_t count = 0;
  for (const Type type : types) {
    const auto [reg, index] = places.next(type);
    if (reg == Register::None) {
      stack->at(count++) = words[index];
    } else if (!isFloat(type) && index >= arguments.generals.size()) {
      stack->at(count++) = ReadRegister<uint64_t>(index);
    }
  }

  if (aroundHostCall) aroundHostCall();
  const HostResult result = stack ? arguments.passTo(function, *stack) : arguments.passTo(function);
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
  WritePc(std::bit_cast<const Instruction*>(returnAddress), NoBranchLog);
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
      case a64::LDAR_w:
      case a64::LDAR_x: return WriteRegister(target, word.load());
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
