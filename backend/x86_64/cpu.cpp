#include <xbyak/xbyak_util.h>

#include "backend/x86_64/hooks.h"

namespace weir::backend::x86_64 {

Cpu detectCpu() {
  using Host = Xbyak::util::Cpu;
  // Each CPUID leaves a virtual machine, so ask once.
  static const Cpu kDetected = [] {
    const Host host;
    Cpu cpu;
    cpu.set(CpuFeature::Sse41, host.has(Host::tSSE41));
    cpu.set(CpuFeature::Popcnt, host.has(Host::tPOPCNT));
    cpu.set(CpuFeature::Lzcnt, host.has(Host::tLZCNT));
    cpu.set(CpuFeature::Bmi1, host.has(Host::tBMI1));
    cpu.set(CpuFeature::Avx2, host.has(Host::tAVX2));
    // Intel's processors from before AVX-VNNI slow down when they use the whole register.
    cpu.set(CpuFeature::Avx512, host.has(Host::tAVX512BW) && host.has(Host::tAVX512VL) &&
                                    (host.has(Host::tAMD) || host.has(Host::tAVX_VNNI)));
    cpu.set(CpuFeature::Bmi2, host.has(Host::tBMI2));
    if (host.has(Host::tENHANCED_REP)) {
      constexpr uint32_t kFsrmInEdx = 1U << 4;  // Xbyak has no name for it.
      std::array<uint32_t, 4> leaf{};
      Host::getCpuidEx(7, 0, leaf.data());
      cpu.set(CpuFeature::Erms, true);
      cpu.set(CpuFeature::Fsrm, (leaf[3] & kFsrmInEdx) != 0);
    }
    return cpu;
  }();
  return kDetected;
}

}  // namespace weir::backend::x86_64
