#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace weir::backend {

enum class Architecture : uint8_t { X86_64, Aarch64 };
inline constexpr std::array<std::string_view, 2> kArchitectureNames = {"x86_64", "aarch64"};

#ifdef __aarch64__
inline constexpr Architecture kHostArchitecture = Architecture::Aarch64;
#else
inline constexpr Architecture kHostArchitecture = Architecture::X86_64;
#endif

/// What code may use beyond its architecture's baseline, or had better use.
enum class CpuFeature : uint8_t {
  // x86-64.
  Sse41,
  Popcnt,
  Lzcnt,
  Bmi1,
  Avx2,
  Avx512,  // F, BW and VL, with no loss of clock speed for 64-byte stores.
  Bmi2,
  Erms,       // `rep stos` is fast when it is long.
  Fsrm,       // String instructions start quickly.
  FillTable,  // Fill lengths repeat, so a jump to the stores for each is worth predicting.
  // AArch64.
  Lse,
  SimdFill,  // Pairs of vector registers fill memory faster than pairs of general ones.
};
inline constexpr std::array<std::string_view, 12> kCpuFeatureNames = {
    "sse4.1", "popcnt", "lzcnt", "bmi1",       "avx2", "avx512",
    "bmi2",   "erms",   "fsrm",  "fill-table", "lse",  "simd-fill"};

/// The processor that code is made for. With no features, it is the architecture's baseline.
class Cpu {
 public:
  constexpr Cpu() = default;
  constexpr explicit Cpu(Architecture architecture, std::initializer_list<CpuFeature> features = {})
      : architecture_(architecture) {
    for (const CpuFeature feature : features) set(feature, true);
  }

  constexpr Architecture architecture() const { return architecture_; }
  constexpr bool has(CpuFeature feature) const { return (bits_ & bitOf(feature)) != 0; }
  constexpr void set(CpuFeature feature, bool present) {
    bits_ = present ? bits_ | bitOf(feature) : bits_ & ~bitOf(feature);
  }
  constexpr bool operator==(const Cpu&) const = default;

 private:
  static constexpr uint32_t bitOf(CpuFeature feature) {
    return 1U << static_cast<unsigned>(feature);
  }

  Architecture architecture_ = kHostArchitecture;
  uint32_t bits_ = 0;
};

}  // namespace weir::backend
