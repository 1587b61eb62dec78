#pragma once

#include <cstdint>

#include <gtest/gtest.h>

#include "tests/unit/runtime/test_heap.h"

namespace weir::runtime {

/// Allocates, links, unlinks, writes and reads nodes and arrays at random, mirrors each step in
/// ordinary memory, and compares the two all along. It calls the interpreter's hooks too.
testing::AssertionResult runRandomProgram(Runtime& runtime, uint64_t seed, unsigned steps);

}  // namespace weir::runtime
