#pragma once

#include <cstddef>
#include <cstdint>

namespace weir::interp {

/// Lets a runtime under stress watch, and disturb, each access to its heap. No method may reach a
/// safepoint. The questions come after the barriers, and a "no" ends the call with an error.
class HeapMonitor {
 public:
  virtual ~HeapMonitor() = default;

  /// A moment at which another thread could act, inside barriers too.
  virtual void beforeAccess() = 0;
  virtual bool mayRead(uint64_t object, size_t offset, size_t size) = 0;
  virtual bool mayWrite(uint64_t object) = 0;
  /// Whether this reference, which may be null, is fit to be stored in an object.
  virtual bool mayStore(uint64_t value) = 0;
};

}  // namespace weir::interp
