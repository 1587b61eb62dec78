#pragma once

#include <memory>
#include <span>
#include <string>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "backend/allocation.h"
#include "backend/calling_convention.h"
#include "backend/cpu.h"
#include "backend/elf_facts.h"
#include "backend/object_code.h"
#include "backend/stubs.h"
#include "backend/thread_register.h"
#include "ir/analysis/schedule.h"
#include "ir/graph/gc_model.h"

namespace weir::backend {

struct DecodedInstruction {
  uint32_t size;
  std::string text;
};

/// What a simulator must know of the code that it runs, in place of a processor and a kernel.
class SimulatedCode {
 public:
  /// A jump to anywhere else is to a C function of the host.
  virtual bool contains(uintptr_t address) const = 0;
  /// The site of the implicit null check whose access is at `pc`, as a return address, or 0.
  virtual uintptr_t siteFaultingAt(uintptr_t pc) const = 0;
  virtual uintptr_t addressOf(Stub stub) const = 0;
  /// For a C function that will return to there. Empty if the arguments all fit the registers.
  virtual llvm::ArrayRef<Type> argumentTypesAt(uintptr_t returnAddress) const = 0;

 protected:
  ~SimulatedCode() = default;
};

/// Runs a target's code on a host of another architecture. Several threads may use it at once.
class Simulator {
 public:
  Simulator() = default;
  Simulator(const Simulator&) = delete;
  Simulator& operator=(const Simulator&) = delete;
  virtual ~Simulator() = default;

  /// Runs Stub::Enter. Meanwhile the thread's `stackLimit` refers to the simulated stack, except
  /// inside the host functions that the code calls.
  virtual void enter(const SimulatedCode& code, void* thread, Invocation& invocation,
                     uintptr_t& stackLimit) = 0;
  /// How many instructions have run, in the calls of `enter` that have returned.
  virtual uint64_t executed() const = 0;
};

/// How a relocation is completed.
enum class Patch : uint8_t {
  Call,
  Address,  // The instructions make the address.
  Cell,     // They load it from the address.
};

/// A veneer leads to a symbol that is out of reach. Its last word is the cell with that address.
inline constexpr uint32_t kVeneerSize = 24;

/// A target is a few facts about its registers, and these hooks.
struct Target {
  /// This and `fewRegisters` are for the usual thread register: see ThreadRegister::adapt.
  RegisterFacts registers;
  /// A small subset, with which ordinary tests exercise spilling and splitting.
  RegisterSet fewRegisters;
  CallingConvention convention;
  /// The size of a code memory in which any two addresses are a direct call apart.
  size_t callReach;
  ElfFacts elf;
  /// For listings: the name of a whole general register.
  std::string (*nameOf)(Register reg);

  ThreadRegister (*threadRegister)(const ThreadLayout&);
  /// The processor that this process runs on. For the host's target only.
  Cpu (*detectCpu)();
  MachineFunction (*select)(const Module&, const Function&, const Cfg&, const Schedule&, Cpu);
  ObjectCode (*emit)(const GcModel&, const MachineFunction&, const Allocation&, Cpu);
  Stubs (*emitStubs)(const GcModel&, Cpu);
  /// A C entry point for a function with these parameters, which it calls as function 0.
  ObjectCode (*emitEntryPoint)(const GcModel&, llvm::ArrayRef<Type> parameters);
  /// Completes the instructions before `end`, which will lie at `address`. False, with nothing
  /// changed, if `target` is out of reach.
  bool (*patch)(Patch patch, uint8_t* end, uintptr_t address, uintptr_t target);
  void (*writeVeneer)(std::span<uint8_t, kVeneerSize> veneer, Symbol symbol, uintptr_t target);
  /// `nameTarget` names where a direct jump or call goes, given the offsets of its end and target.
  DecodedInstruction (*decode)(
      std::span<const uint8_t> code, uint32_t offset,
      llvm::function_ref<std::string(uint32_t end, uint32_t target)> nameTarget);
  /// For the code in `code`. Null on the target's own host, and for a target that has none.
  std::unique_ptr<Simulator> (*createSimulator)(std::span<const uint8_t> code) = nullptr;
};

}  // namespace weir::backend
