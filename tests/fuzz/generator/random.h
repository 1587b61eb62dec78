#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>

namespace weir::fuzz {

/// SplitMix64. The standard distributions would give each standard library its own programs.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t bits = state_ += 0x9e37'79b9'7f4a'7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58'476d'1ce4'e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d0'49bb'1331'11eb;
    return bits ^ (bits >> 31);
  }

  /// Both ends are included.
  int between(int least, int most) { return least + static_cast<int>(next() % (most - least + 1)); }
  bool percent(int chance) { return between(0, 99) < chance; }

  template <typename Range>
  auto among(const Range& choices) {
    return std::data(choices)[next() % std::size(choices)];
  }
  template <typename T>
  T among(std::initializer_list<T> choices) {
    return among<std::initializer_list<T>>(choices);
  }

 private:
  uint64_t state_;
};

}  // namespace weir::fuzz
