#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <type_traits>

#include <llvm/Support/MathExtras.h>

namespace weir::elf {

/// The contents of a section or a file, in the byte order that all hosts and targets share.
class Bytes {
 public:
  size_t size() const { return text_.size(); }
  const std::string& text() const { return text_; }
  std::string take() { return std::move(text_); }

  template <typename T>
  void add(const T& value) {
    static_assert(std::has_unique_object_representations_v<T>, "padding would be left undefined");
    text_.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }
  void append(std::string_view bytes) { text_ += bytes; }
  void append(std::span<const uint8_t> bytes) { text_.append(bytes.begin(), bytes.end()); }
  /// With its terminator. Gives where it starts.
  uint32_t addString(std::string_view string) {
    const auto start = static_cast<uint32_t>(size());
    text_ += string;
    text_ += '\0';
    return start;
  }
  /// Pads with zeros, and gives the new size.
  size_t align(size_t alignment) {
    text_.resize(llvm::alignTo(size(), alignment));
    return size();
  }
  template <typename T>
  void set(size_t offset, const T& value) {
    std::memcpy(&text_[offset], &value, sizeof(value));
  }

 private:
  std::string text_;
};

}  // namespace weir::elf
