#pragma once

#include <cstdint>

namespace weir::runtime {

/// What a mutator is about to do with a reference.
enum class Use : uint8_t {
  Read,   // Read a field or an element of it.
  Write,  // Write one.
  Store,  // Store it in the heap.
};

}  // namespace weir::runtime
