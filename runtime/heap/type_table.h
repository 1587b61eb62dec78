#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <vector>

#include <absl/status/status.h>

#include "runtime/heap/mapping.h"
#include "runtime/heap/object.h"

namespace weir::runtime {

/// What the collector must know of a struct. The size and the offsets count the header.
struct StructType {
  uint32_t size = 0;
  std::vector<uint32_t> strongOffsets;
  std::vector<uint32_t> weakOffsets;
};

/// The shape of the objects with one tag. All zero for an unknown tag.
struct Layout {
  enum class Kind : uint8_t { Unknown, Struct, Array, ReferenceArray, Filler };

  Kind kind = Kind::Unknown;
  Type element = Type::Void;
  uint8_t elementShift = 0;
  uint32_t structSize = 0;
  uint32_t strongCount = 0;
  uint32_t slotCount = 0;
  const uint32_t* offsets = nullptr;  // The strong slots, then the weak ones.

  std::span<const uint32_t> slots() const { return {offsets, slotCount}; }
  std::span<const uint32_t> strongSlots() const { return {offsets, strongCount}; }
  std::span<const uint32_t> weakSlots() const { return slots().subspan(strongCount); }

  size_t arraySize(uint32_t length) const {
    return alignUp(preset::kArrayDataOffset + (size_t{length} << elementShift), kWordSize);
  }

  /// Where the elements of `array` end.
  Address arrayEnd(Address array) const {
    return array + preset::kArrayDataOffset + (size_t{arrayLength(array)} << elementShift);
  }

  size_t sizeOf(Address object) const {
    if (kind == Kind::Struct) return structSize;
    if (kind == Kind::Filler) return loadHeader(object) >> preset::kForwardingShift;
    return arraySize(arrayLength(object));
  }

  /// Visits the address of each reference slot, strong or weak.
  template <typename Visit>
  void forEachSlot(Address object, Visit visit) const {
    for (const uint32_t offset : slots()) visit(object + offset);
    if (kind == Kind::ReferenceArray) {
      forEachElement(object + preset::kArrayDataOffset, arrayEnd(object), visit);
    }
  }

  template <typename Visit>
  void forEachElement(Address from, Address to, Visit visit) const {
    const size_t step = size_t{1} << elementShift;
    for (Address slot = from; slot < to; slot += step) visit(slot);
  }
};

/// Layouts by tag. The table never moves, so types can be added while the collector reads it.
class TypeTable {
 public:
  static constexpr size_t kBytes = (preset::kTagMask + 1) * sizeof(Layout);

  TypeTable(Mapping memory, RefEncoding encoding);

  absl::Status add(uint32_t tag, const StructType& type);
  absl::Status addArray(uint32_t tag, Type element);

  const Layout& operator[](uint32_t tag) const { return layouts_[tag]; }
  const Layout& layoutOf(Address object) const { return layouts_[tagOf(loadHeader(object))]; }
  size_t sizeOf(Address object) const { return layoutOf(object).sizeOf(object); }

 private:
  Layout arrayLayout(Type element) const;

  Mapping memory_;
  Layout* layouts_;
  uint32_t slotSize_;
  std::mutex mutex_;
  std::deque<std::vector<uint32_t>> offsets_;
};

}  // namespace weir::runtime
