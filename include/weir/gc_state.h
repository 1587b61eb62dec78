#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace weir {

/// A set of GC state bits.
using StateMask = uint8_t;

inline constexpr StateMask kHasForwarded = 1;
inline constexpr StateMask kMarking = 2;
inline constexpr StateMask kEvacuation = 4;
inline constexpr StateMask kUpdateRefs = 8;
inline constexpr StateMask kWeakRoots = 16;

inline constexpr unsigned kStateBitCount = 5;
inline constexpr StateMask kAllStateBits = (1U << kStateBitCount) - 1;

/// Indexed by bit number.
inline constexpr std::array<std::string_view, kStateBitCount> kStateBitNames = {
    "has_forwarded", "marking", "evacuation", "update_refs", "weak_roots"};

}  // namespace weir
