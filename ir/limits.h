// Bounds on input, far above real use. docs/ir.md and docs/models.md list them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace weir::limits {

inline constexpr size_t kFileBytes = size_t{1} << 27;
inline constexpr size_t kTokens = size_t{1} << 25;
inline constexpr size_t kLineBytes = size_t{1} << 24;
inline constexpr size_t kNameBytes = size_t{1} << 16;
inline constexpr size_t kBracketDepth = 8;
/// Block parameters, cases, targets, or the values of a frame.
inline constexpr size_t kListItems = size_t{1} << 20;
/// In all the structs of a module. An inherited field counts again in each heir.
inline constexpr size_t kFields = size_t{1} << 22;
inline constexpr size_t kAncestors = 255;

/// Of a GC model's entries, of its barriers and of its bodies, and the entries of a batch.
inline constexpr size_t kModelItems = 1024;
inline constexpr size_t kModelNameBytes = 255;
inline constexpr size_t kBodyNodes = 4096;
/// Each size and offset of an ObjectLayout.
inline constexpr uint32_t kLayoutBytes = 1024;
inline constexpr int32_t kThreadOffset = 1 << 24;

}  // namespace weir::limits
