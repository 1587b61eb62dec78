#include "backend/cpu_models.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include "ir/name_table.h"

namespace weir::backend {
namespace {

using enum Architecture;
using enum CpuFeature;

struct Model {
  std::string_view name;
  Cpu cpu;
};

constexpr std::array kModels = {
    Model{"x86-64", Cpu(X86_64)},
    Model{"x86-64-v2", Cpu(X86_64, {Sse41, Popcnt})},
    Model{"x86-64-v3", Cpu(X86_64, {Sse41, Popcnt, Lzcnt, Bmi1, Avx2, Bmi2})},
    Model{"x86-64-v4", Cpu(X86_64, {Sse41, Popcnt, Lzcnt, Bmi1, Avx2, Avx512, Bmi2, Erms})},
    Model{"armv8-a", Cpu(Aarch64)},
    Model{"cortex-a53", Cpu(Aarch64)},
    Model{"cortex-a72", Cpu(Aarch64)},
    Model{"neoverse-n1", Cpu(Aarch64, {Lse})},
    Model{"neoverse-n2", Cpu(Aarch64, {Lse, SimdFill})},
    Model{"neoverse-v1", Cpu(Aarch64, {Lse})},
};

constexpr Architecture architectureOf(CpuFeature feature) {
  return feature < Lse ? X86_64 : Aarch64;
}

absl::StatusOr<Cpu> modelNamed(std::string_view name) {
  const auto* found = std::ranges::find(kModels, name, &Model::name);
  if (found != kModels.end()) return found->cpu;
  std::array<std::string_view, kModels.size()> known;
  std::ranges::transform(kModels, known.begin(), &Model::name);
  return absl::InvalidArgumentError(
      fmt::format("unknown processor '{}'; the processors are {}", name, fmt::join(known, ", ")));
}

absl::Status applyOverride(Cpu& cpu, std::string_view text) {
  std::vector<std::string_view> known;
  for (size_t i = 0; i < kCpuFeatureNames.size(); ++i) {
    const auto feature = static_cast<CpuFeature>(i);
    if (architectureOf(feature) != cpu.architecture()) continue;
    known.push_back(kCpuFeatureNames[i]);
    if (text.substr(1) != known.back()) continue;
    cpu.set(feature, text[0] == '+');
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(fmt::format("{} has no feature '{}'; its features are {}",
                                                nameIn(kArchitectureNames, cpu.architecture()),
                                                text.substr(1), fmt::join(known, ", ")));
}

}  // namespace

absl::StatusOr<Cpu> parseCpu(std::string_view text, Cpu unnamed) {
  llvm::SmallVector<llvm::StringRef, 4> parts;
  llvm::StringRef(text).split(parts, ',');
  Cpu cpu = unnamed;
  for (const llvm::StringRef& part : parts) {
    if (part.starts_with("+") || part.starts_with("-")) {
      if (absl::Status status = applyOverride(cpu, part); !status.ok()) return status;
    } else if (&part == parts.begin()) {
      const absl::StatusOr<Cpu> named = modelNamed(part);
      if (!named.ok()) return named.status();
      cpu = *named;
    } else {
      return absl::InvalidArgumentError(
          fmt::format("expected +feature or -feature, not '{}'", part.str()));
    }
  }
  return cpu;
}

absl::Status checkRunsOn(Cpu cpu, Cpu host) {
  // The other features only choose between instructions that every processor has.
  for (const CpuFeature feature : {Sse41, Popcnt, Lzcnt, Bmi1, Avx2, Avx512, Bmi2, Lse}) {
    if (!cpu.has(feature) || host.has(feature)) continue;
    return absl::InvalidArgumentError(fmt::format("this processor cannot run code that uses {}",
                                                  nameIn(kCpuFeatureNames, feature)));
  }
  return absl::OkStatus();
}

}  // namespace weir::backend
