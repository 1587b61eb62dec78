#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include <absl/status/statusor.h>

#include "runtime/heap/object.h"
#include "weir/ref_encoding.h"

namespace weir::runtime {

/// Owns zeroed anonymous memory, whose pages are committed when first touched.
class Mapping {
 public:
  /// Anywhere, or at `address` exactly if that is not 0.
  static absl::StatusOr<Mapping> create(size_t size, Address address = 0);

  Mapping(Mapping&& other) noexcept : start_(other.start_), size_(std::exchange(other.size_, 0)) {}
  Mapping& operator=(Mapping&&) = delete;
  ~Mapping();

  Address start() const { return start_; }
  size_t size() const { return size_; }

  /// Gives back all but [start, start + size).
  void trim(Address start, size_t size);

  /// Asks for transparent huge pages, except at the start: a small program touches only that, and
  /// would spend longer zeroing a huge page than running.
  void preferHugePages(size_t skipped = 0) const;

 private:
  Mapping(Address start, size_t size) : start_(start), size_(size) {}

  Address start_;
  size_t size_;
};

struct PlacedHeap {
  Mapping memory;
  RefEncoding encoding;
};

/// Maps `size` bytes where `mode` can address them, or picks the cheapest mode that can.
absl::StatusOr<PlacedHeap> placeHeap(size_t size, std::optional<RefMode> mode);

}  // namespace weir::runtime
