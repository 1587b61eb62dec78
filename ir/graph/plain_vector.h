#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cstddef>
#include <cstring>
#include <memory>
#include <type_traits>

#include <llvm/ADT/ArrayRef.h>

namespace weir {

template <typename T>
inline constexpr bool kIsPlain =
    std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>;

/// A vector of plain data, for the compiler's tables and work lists. Those of a small function fit
/// inline, and an item that is appended goes from registers straight to its place. Unlike LLVM's
/// SmallVector, it reserves exactly, and throws when memory runs out.
template <typename T, size_t InlineBytes = 1024>
class PlainVector {
  static_assert(kIsPlain<T>);

 public:
  PlainVector() noexcept : items_(inlineItems()) {}
  explicit PlainVector(size_t size, T value = T{}) : PlainVector() { resize(size, value); }
  PlainVector(const PlainVector& other) : PlainVector() { append(other); }
  PlainVector(PlainVector&& other) noexcept : PlainVector() { take(other); }
  PlainVector& operator=(const PlainVector& other) { return *this = PlainVector(other); }
  PlainVector& operator=(PlainVector&& other) noexcept {
    if (this == &other) return *this;
    release();
    take(other);
    return *this;
  }
  ~PlainVector() { release(); }

  operator llvm::ArrayRef<T>() const { return {items_, size_}; }  // NOLINT(*-explicit-*)

  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  T* data() { return items_; }
  const T* data() const { return items_; }
  T* begin() { return items_; }
  const T* begin() const { return items_; }
  T* end() { return items_ + size_; }
  const T* end() const { return items_ + size_; }
  T& back() { return (*this)[size_ - 1]; }
  const T& back() const { return (*this)[size_ - 1]; }
  T& operator[](size_t index) {
    assert(index < size_);
    return items_[index];
  }
  const T& operator[](size_t index) const {
    assert(index < size_);
    return items_[index];
  }

  void push_back(T value) { pushIf(true, value); }  // NOLINT(*-identifier-naming)
  /// Takes no branch on `isWanted`, which a filter could not predict.
  void pushIf(bool isWanted, T value) {
    const size_t size = size_;
    if (size == capacity_) [[unlikely]]
      grow(size + 1);
    std::construct_at(items_ + size, value);
    size_ = size + static_cast<size_t>(isWanted);
  }
  T pop() {
    assert(size_ != 0);
    return items_[--size_];
  }
  /// `values` must not point into this vector.
  void append(llvm::ArrayRef<T> values) {
    if (size_ + values.size() > capacity_) grow(size_ + values.size());
    std::uninitialized_copy(values.begin(), values.end(), end());
    size_ += values.size();
  }

  void clear() { size_ = 0; }
  void reserve(size_t capacity) {
    if (capacity > capacity_) reallocate(capacity);
  }
  void resize(size_t size, T value = T{}) {
    reserve(size);
    if (size > size_) std::uninitialized_fill(end(), items_ + size, value);
    size_ = size;
  }

 private:
  static constexpr size_t kInlineCount = InlineBytes / sizeof(T);
  static constexpr size_t kLeastOnHeap = 16;

  T* inlineItems() { return reinterpret_cast<T*>(&inline_); }

  [[gnu::noinline]] void grow(size_t least) {
    reallocate(std::max({least, capacity_ + (capacity_ / 2), kLeastOnHeap}));
  }
  [[gnu::noinline]] void reallocate(size_t capacity) {
    T* const moved = std::allocator<T>().allocate(capacity);
    std::memcpy(static_cast<void*>(moved), items_, size_ * sizeof(T));
    release();
    items_ = moved;
    capacity_ = capacity;
  }
  void release() {
    if (capacity_ > kInlineCount) std::allocator<T>().deallocate(items_, capacity_);
  }
  void take(PlainVector& other) {
    size_ = other.size_;
    capacity_ = other.capacity_;
    items_ = capacity_ > kInlineCount ? other.items_ : inlineItems();
    if (kInlineCount != 0 && capacity_ == kInlineCount)
      std::memcpy(static_cast<void*>(items_), other.items_, size_ * sizeof(T));
    other.items_ = other.inlineItems();
    other.size_ = 0;
    other.capacity_ = kInlineCount;
  }

  T* items_;
  size_t size_ = 0;
  size_t capacity_ = kInlineCount;
  alignas(T) std::array<std::byte, kInlineCount * sizeof(T)> inline_;
};

}  // namespace weir
