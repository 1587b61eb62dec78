#include <aarch64/cpu-aarch64.h>

#include "backend/aarch64/hooks.h"

namespace weir::backend::aarch64 {

Cpu detectCpu() {
  const vixl::CPUFeatures host =
      vixl::CPUFeatures::InferFromOS(vixl::CPUFeatures::kDontQueryIDRegisters);
  Cpu cpu(Architecture::Aarch64);
  cpu.set(CpuFeature::Lse, host.Has(vixl::CPUFeatures::kAtomics));
  return cpu;
}

}  // namespace weir::backend::aarch64
