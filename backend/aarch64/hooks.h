// The hooks of Target.
#pragma once

#include "backend/target.h"

namespace weir::backend::aarch64 {

Cpu detectCpu();
MachineFunction select(const Module& module, const Function& function, const Cfg& cfg,
                       const Schedule& schedule, Cpu cpu);
ObjectCode emit(const GcModel& model, const MachineFunction& function, const Allocation& allocation,
                Cpu cpu);
Stubs emitStubs(const GcModel& model, Cpu cpu);
ObjectCode emitEntryPoint(const GcModel& model, llvm::ArrayRef<Type> parameters);
bool patch(Patch patch, uint8_t* end, uintptr_t address, uintptr_t target);
void writeVeneer(std::span<uint8_t, kVeneerSize> veneer, Symbol symbol, uintptr_t target);
DecodedInstruction decode(std::span<const uint8_t> code, uint32_t offset,
                          llvm::function_ref<std::string(uint32_t, uint32_t)> nameTarget);
std::unique_ptr<Simulator> createSimulator(std::span<const uint8_t> code);

}  // namespace weir::backend::aarch64
