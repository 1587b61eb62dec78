#include "backend/x86_64/fill_stores.h"

namespace weir::backend::x86_64 {

using Xbyak::util::ptr;

Xbyak::Xmm VectorFiller::view(uint32_t width) const {
  if (width <= 16) return xmmOf(vector_);
  return Xbyak::Ymm(static_cast<int>(hardwareNumber(vector_)));
}

void VectorFiller::clear() {
  const Xbyak::Xmm low = xmmOf(vector_);
  width_ > 16 ? as_.vxorps(low, low, low) : as_.xorps(low, low);
}

void VectorFiller::broadcast(Register from, unsigned shift) {
  const Xbyak::Xmm low = xmmOf(vector_);
  if (classOf(from) == RegisterClass::General) {
    shift == 3 ? as_.movq(low, wide(from)) : as_.movd(low, wide(from).cvt32());
    from = vector_;
  }
  if (hasAvx2_) {
    usesUpperHalf_ = width_ > 16;
    switch (shift) {
      case 0: return as_.vpbroadcastb(view(width_), xmmOf(from));
      case 1: return as_.vpbroadcastw(view(width_), xmmOf(from));
      case 2: return as_.vpbroadcastd(view(width_), xmmOf(from));
      default: return as_.vpbroadcastq(view(width_), xmmOf(from));
    }
  }
  constexpr uint8_t kLowQuadwordTwice = 0b01'00'01'00;
  if (shift == 0) as_.punpcklbw(low, low);
  if (shift <= 1) as_.punpcklwd(low, low);
  as_.pshufd(low, xmmOf(from), shift == 3 ? kLowQuadwordTwice : 0);
}

void VectorFiller::store(const Xbyak::RegExp& address, uint32_t width) {
  const Xbyak::Xmm from = view(width);
  const bool isVex = width_ > 16;
  switch (width) {
    case 4: return isVex ? as_.vmovss(ptr[address], from) : as_.movss(ptr[address], from);
    case 8: return isVex ? as_.vmovlps(ptr[address], from) : as_.movlps(ptr[address], from);
    default: return isVex ? as_.vmovups(ptr[address], from) : as_.movups(ptr[address], from);
  }
}

void VectorFiller::release() {
  if (usesUpperHalf_) as_.vzeroupper();
}

}  // namespace weir::backend::x86_64
