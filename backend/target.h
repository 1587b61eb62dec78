#pragma once

#include <memory>
#include <span>
#include <string>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "backend/allocation.h"
#include "backend/calling_convention.h"
#include "backend/cpu.h"
#include "backend/object_code.h"
#include "backend/stubs.h"
#include "ir/analysis/schedule.h"
#include "ir/graph/gc_model.h"

namespace weir::backend {

struct DecodedInstruction {
  uint32_t size;
  std::string text;
};

/// Runs a target's code on a host of another architecture. Several threads may use it at once.
class Simulator {
 public:
  Simulator() = default;
  Simulator(const Simulator&) = delete;
  Simulator& operator=(const Simulator&) = delete;
  virtual ~Simulator() = default;

  /// Runs the stub that enters compiled code. Meanwhile the thread's `stackLimit` refers to the
  /// simulated stack, except inside the host functions that the code calls. `recover` stands in for
  /// the signal handler: given an instruction that is about to access null, it says where to go.
  virtual void enter(const uint8_t* stub, void* thread, Invocation& invocation,
                     uintptr_t& stackLimit, llvm::function_ref<uintptr_t(uintptr_t)> recover) = 0;
};

/// A target is a few facts about its registers, and these hooks.
struct Target {
  RegisterFacts registers;
  /// A small subset, with which ordinary tests exercise spilling and splitting.
  RegisterSet fewRegisters;
  CallingConvention convention;
  /// The size of a code memory in which any two addresses are a direct call apart.
  size_t callReach;

  /// The processor that this process runs on. For the host's target only.
  Cpu (*detectCpu)();
  MachineFunction (*select)(const Module&, const Function&, const Cfg&, const Schedule&, Cpu);
  ObjectCode (*emit)(const GcModel&, const MachineFunction&, const Allocation&, Cpu);
  /// `entries` has the function behind each runtime entry of the model.
  Stubs (*emitStubs)(const GcModel&, llvm::ArrayRef<RuntimeFunction> entries, Cpu);
  /// Points the call that returns to `returnOffset` at the code `distance` bytes from there.
  void (*patchCall)(std::span<uint8_t> code, uint32_t returnOffset, int64_t distance);
  /// `nameTarget` names where a direct jump or call goes, given the offsets of its end and target.
  DecodedInstruction (*decode)(
      std::span<const uint8_t> code, uint32_t offset,
      llvm::function_ref<std::string(uint32_t end, uint32_t target)> nameTarget);
  /// For the code in `code`. Null on the target's own host, and for a target that has none.
  std::unique_ptr<Simulator> (*createSimulator)(std::span<const uint8_t> code) = nullptr;
};

}  // namespace weir::backend
