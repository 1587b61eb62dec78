#include "backend/x86_64/fill_stores.h"

#include "backend/x86_64/registers.h"

namespace weir::backend::x86_64 {

using Xbyak::util::ptr;

Xbyak::Xmm VectorFiller::view(uint32_t width) const {
  if (width <= 16) return xmmOf(vector_);
  const auto number = static_cast<int>(hardwareNumber(vector_));
  if (width == 32) return Xbyak::Ymm(number);
  return Xbyak::Zmm(number);
}

void VectorFiller::clear() {
  const Xbyak::Xmm low = xmmOf(vector_);
  width_ > 16 ? as_.vxorps(low, low, low) : as_.xorps(low, low);
}

void VectorFiller::broadcast(Register from, unsigned shift) {
  if (width_ == 64) {
    switch (shift) {
      case 0: return as_.vpbroadcastb(view(width_), wide(from).cvt8());
      case 1: return as_.vpbroadcastw(view(width_), wide(from).cvt16());
      case 2: return as_.vpbroadcastd(view(width_), wide(from).cvt32());
      default: return as_.vpbroadcastq(view(width_), wide(from));
    }
  }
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

void VectorFiller::setMask(Register count, Register temporary) {
  const Xbyak::Reg64 bits = wide(temporary);
  as_.mov(bits, -1);
  as_.bzhi(bits, bits, wide(count));
  as_.kmovq(Xbyak::util::k1, bits);
}

void VectorFiller::storeMasked(const Xbyak::RegExp& address, unsigned shift) {
  const Xbyak::Address to = ptr[address] | Xbyak::util::k1;
  switch (shift) {
    case 0: return as_.vmovdqu8(to, view(width_));
    case 1: return as_.vmovdqu16(to, view(width_));
    case 2: return as_.vmovdqu32(to, view(width_));
    default: return as_.vmovdqu64(to, view(width_));
  }
}

void VectorFiller::copyTo(const Xbyak::Reg32& to) {
  width_ > 16 ? as_.vmovd(to, xmmOf(vector_)) : as_.movd(to, xmmOf(vector_));
}

void VectorFiller::release() {
  if (usesUpperHalf_) as_.vzeroupper();
}

}  // namespace weir::backend::x86_64
