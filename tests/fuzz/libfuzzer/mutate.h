#pragma once

#include <cstdint>
#include <string>

namespace weir::fuzz {

/// Changes a line or a word. Unlike a change to a byte, that often leaves a text that parses, and
/// so reaches the passes.
std::string mutate(std::string text, uint32_t seed);

}  // namespace weir::fuzz
