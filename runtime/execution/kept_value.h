#pragma once

#include <cstdint>
#include <optional>

#include "runtime/mutator.h"
#include "weir/types.h"

namespace weir::runtime {

/// A value of any type that stays good across safepoints. Only an attached thread may use it.
class KeptValue {
 public:
  KeptValue(Runtime& runtime, Type type, uint64_t bits)
      : encoding_(type == Type::Narrow ? runtime.encoding() : RefEncoding{RefMode::Wide}),
        bits_(bits) {
    if (isReference(type)) handle_.emplace(runtime, encoding_.decode(bits));
  }

  uint64_t get() const { return handle_ ? encoding_.encode(handle_->get()) : bits_; }

 private:
  RefEncoding encoding_;
  uint64_t bits_;
  std::optional<Handle> handle_;
};

}  // namespace weir::runtime
