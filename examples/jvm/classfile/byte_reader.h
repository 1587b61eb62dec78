#pragma once

#include <cstdint>
#include <string_view>

#include "examples/jvm/classfile/error.h"

namespace weir::jvm {

/// Reads big-endian numbers, and never past the end.
class ByteReader {
 public:
  /// `what` names the bytes in errors.
  ByteReader(std::string_view bytes, std::string_view what) : bytes_(bytes), what_(what) {}

  size_t position() const { return position_; }
  bool atEnd() const { return position_ == bytes_.size(); }
  void expectEnd() const {
    if (!atEnd()) throw Error("{} has {} bytes too many", what_, bytes_.size() - position_);
  }

  std::string_view take(size_t count) {
    if (count > bytes_.size() - position_) {
      throw Error("{} is truncated: it ends at byte {}", what_, bytes_.size());
    }
    position_ += count;
    return bytes_.substr(position_ - count, count);
  }

  template <typename Integer>
  Integer read() {
    uint64_t value = 0;
    for (const char byte : take(sizeof(Integer))) value = value << 8 | static_cast<uint8_t>(byte);
    return static_cast<Integer>(value);
  }
  uint8_t u1() { return read<uint8_t>(); }
  uint16_t u2() { return read<uint16_t>(); }
  uint32_t u4() { return read<uint32_t>(); }

 private:
  std::string_view bytes_;
  std::string_view what_;
  size_t position_ = 0;
};

}  // namespace weir::jvm
