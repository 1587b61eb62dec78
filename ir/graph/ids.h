#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "ir/graph/plain_vector.h"

namespace weir {

// Zero is "none" for the ids that side tables hold, so a zeroed table is an empty one.
enum class NodeId : uint32_t { None };
enum class RegionId : uint32_t { None };
enum class NameId : uint32_t { None };

enum class FunctionId : uint32_t {};
enum class StructId : uint32_t {};
enum class SymbolId : uint32_t {};
enum class FieldId : uint32_t {};

template <typename Id>
constexpr uint32_t indexOf(Id id) {
  return static_cast<uint32_t>(id);
}

/// A side table: a vector that only its own kind of id can index.
template <typename Id, typename T, size_t InlineBytes = 1024>
class IdVector {
 public:
  IdVector() = default;
  explicit IdVector(size_t size) : items_(size) {}
  IdVector(size_t size, const T& value) : items_(size, value) {}

  T& operator[](Id id) {
    assert(indexOf(id) < items_.size());
    return items_[indexOf(id)];
  }
  const T& operator[](Id id) const {
    assert(indexOf(id) < items_.size());
    return items_[indexOf(id)];
  }

  Id add(T value) {
    items_.push_back(std::move(value));
    return static_cast<Id>(items_.size() - 1);
  }

  Id add() {
    if constexpr (kIsPlain<T>) {
      items_.push_back(T{});
    } else {
      items_.emplace_back();
    }
    return static_cast<Id>(items_.size() - 1);
  }

  /// The entry for an id that may be newer than the table.
  T& grownTo(Id id) {
    if (indexOf(id) >= items_.size()) items_.resize(indexOf(id) + (indexOf(id) / 2) + 1);
    return items_[indexOf(id)];
  }

  uint32_t size() const { return static_cast<uint32_t>(items_.size()); }
  bool covers(Id id) const { return indexOf(id) < items_.size(); }
  size_t capacity() const { return items_.capacity(); }
  void reserve(size_t size) { items_.reserve(size); }
  void resize(size_t size) { items_.resize(size); }
  auto begin() { return items_.begin(); }
  auto end() { return items_.end(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }

 private:
  std::conditional_t<kIsPlain<T>, PlainVector<T, InlineBytes>, std::vector<T>> items_;
};

/// The ids from `first` up to `end`, for a range-based loop.
template <typename Id>
class IdRange {
 public:
  struct Iterator {
    uint32_t index;
    Id operator*() const { return static_cast<Id>(index); }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };
  IdRange(uint32_t first, uint32_t end) : first_(first), end_(end) {}
  Iterator begin() const { return {first_}; }
  Iterator end() const { return {end_}; }

 private:
  uint32_t first_;
  uint32_t end_;
};

}  // namespace weir
