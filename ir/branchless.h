// For conditions that hang on the input, in loops over all of it. There a mispredicted branch costs
// more than evaluating every operand.
#pragma once

#include <concepts>

namespace weir {

constexpr bool allOf(std::same_as<bool> auto... conditions) {
  return (static_cast<unsigned>(conditions) & ...) != 0;
}
constexpr bool anyOf(std::same_as<bool> auto... conditions) {
  return (static_cast<unsigned>(conditions) | ...) != 0;
}

/// `condition ? ifTrue : ifFalse`, for an id or an integer of 32 bits.
template <typename T>
  requires(sizeof(T) == sizeof(unsigned))
constexpr T choose(bool condition, T ifTrue, T ifFalse) {
  const unsigned difference = static_cast<unsigned>(ifTrue) ^ static_cast<unsigned>(ifFalse);
  return static_cast<T>(static_cast<unsigned>(ifFalse) ^
                        (difference & (0U - static_cast<unsigned>(condition))));
}

}  // namespace weir
