// The hooks of Target, each in a file of its own.
#pragma once

#include "backend/target.h"

namespace weir::backend::aarch64 {

Cpu detectCpu();
MachineFunction select(const Module& module, const Function& function, const Cfg& cfg,
                       const Schedule& schedule, Cpu cpu);
ObjectCode emit(const GcModel& model, const MachineFunction& function, const Allocation& allocation,
                Cpu cpu);
Stubs emitStubs(const GcModel& model, llvm::ArrayRef<RuntimeFunction> entries, Cpu cpu);
DecodedInstruction decode(std::span<const uint8_t> code, uint32_t offset,
                          llvm::function_ref<std::string(uint32_t, uint32_t)> nameTarget);
std::unique_ptr<Simulator> createSimulator(std::span<const uint8_t> code);

}  // namespace weir::backend::aarch64
