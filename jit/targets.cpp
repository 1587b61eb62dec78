#include "jit/targets.h"

#include <fmt/core.h>

#include "backend/aarch64/target.h"
#include "backend/x86_64/target.h"
#include "ir/name_table.h"
#include "jit/engine.h"

namespace weir {

using backend::Architecture;

absl::StatusOr<const backend::Target*> targetFor(Architecture architecture) {
  const backend::Target* target = nullptr;
#ifdef WEIR_BACKEND_X86_64
  if (architecture == Architecture::X86_64) target = &backend::x86_64::target();
#endif
#ifdef WEIR_BACKEND_AARCH64
  if (architecture != Architecture::X86_64) target = &backend::aarch64::target();
#endif
  if (target != nullptr) return target;
  return absl::UnimplementedError(fmt::format("this build has no {} back end",
                                              nameIn(backend::kArchitectureNames, architecture)));
}

backend::Cpu hostCpu() {
  const auto target = targetFor(backend::kHostArchitecture);
  return target.ok() ? (*target)->detectCpu() : backend::Cpu();
}

backend::Cpu defaultCpu(Architecture architecture) {
  return architecture == backend::kHostArchitecture ? hostCpu() : backend::Cpu(architecture);
}

std::vector<Architecture> runnableArchitectures() {
  std::vector<Architecture> result;
  for (const Architecture architecture : {Architecture::X86_64, Architecture::Aarch64}) {
    const auto target = targetFor(architecture);
    if (!target.ok()) continue;
    if (architecture == backend::kHostArchitecture) {
      result.insert(result.begin(), architecture);
    } else if ((*target)->createSimulator != nullptr) {
      result.push_back(architecture);
    }
  }
  return result;
}

}  // namespace weir
