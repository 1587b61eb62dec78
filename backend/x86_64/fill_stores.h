// The instructions that inline fills and the fill stubs both use.
#pragma once

#include "backend/cpu.h"
#include "backend/fill_plan.h"
#include "backend/x86_64/assembler.h"

namespace weir::backend::x86_64 {

/// From here `rep stos` is faster than a loop.
inline constexpr uint32_t kLeastRepBytes = 512 << 10;

/// Writes one vector register, and stores from it.
class VectorFiller {
 public:
  /// `width` is the most bytes that will be stored at once. For 64, `vector` is one of the
  /// upper 16.
  VectorFiller(Xbyak::CodeGenerator& as, Cpu cpu, Register vector, uint32_t width)
      : as_(as), hasAvx2_(cpu.has(CpuFeature::Avx2)), vector_(vector), width_(width) {}

  void clear();
  /// Repeats the element of 2^`shift` bytes that is in the low bits of `from`, a register of either
  /// class.
  void broadcast(Register from, unsigned shift);
  /// `width` is at least 4.
  void store(const Xbyak::RegExp& address, uint32_t width);
  /// Sets the low `count` bits of k1, or all of them. `count` is below 256.
  void setMask(Register count, Register temporary);
  /// Stores the lanes of 2^`shift` bytes that k1 selects.
  void storeMasked(const Xbyak::RegExp& address, unsigned shift);
  void copyTo(const Xbyak::Reg32& to);
  /// Must follow the last store: SSE code runs slowly while the upper halves are in use.
  void release();

 private:
  Xbyak::Xmm view(uint32_t width) const;

  Xbyak::CodeGenerator& as_;
  bool hasAvx2_;
  Register vector_;
  uint32_t width_;
  bool usesUpperHalf_ = false;
};

}  // namespace weir::backend::x86_64
