#pragma once

#include <array>
#include <cstdint>

#include "weir/condition.h"

namespace weir::backend {

/// What a target's enumeration of condition codes has for a comparison of integers.
template <typename Code>
constexpr uint8_t codeOf(Condition condition) {
  constexpr std::array kCodes = {Code::kEqual,          Code::kNotEqual,     Code::kLess,
                                 Code::kGreaterOrEqual, Code::kGreater,      Code::kLessOrEqual,
                                 Code::kBelow,          Code::kAboveOrEqual, Code::kAbove,
                                 Code::kBelowOrEqual};
  return kCodes[static_cast<size_t>(condition)];
}

}  // namespace weir::backend
