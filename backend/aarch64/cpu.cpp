#include <aarch64/cpu-aarch64.h>

#include "backend/aarch64/hooks.h"

namespace weir::backend::aarch64 {
namespace {

bool isNeoverseN2() {
  constexpr uint64_t kPartMask = 0xFFF0;
  constexpr uint64_t kN2 = 0xD490;
  constexpr uint64_t kArm = 0x41;
  constexpr uint64_t kMicrosoft = 0x6D;  // Its Cobalt 100 is an N2.
  uint64_t id = 0;
#ifdef __aarch64__
  asm("mrs %0, midr_el1" : "=r"(id));
#endif
  const uint64_t maker = (id >> 24) & 0xFF;
  return (maker == kArm || maker == kMicrosoft) && (id & kPartMask) == kN2;
}

}  // namespace

Cpu detectCpu() {
  const vixl::CPUFeatures host =
      vixl::CPUFeatures::InferFromOS(vixl::CPUFeatures::kDontQueryIDRegisters);
  Cpu cpu(Architecture::Aarch64);
  cpu.set(CpuFeature::Lse, host.Has(vixl::CPUFeatures::kAtomics));
  // The kernel answers a read of the processor's identity, if it says that it does.
  cpu.set(CpuFeature::SimdFill,
          host.Has(vixl::CPUFeatures::kIDRegisterEmulation) && isNeoverseN2());
  return cpu;
}

}  // namespace weir::backend::aarch64
