#pragma once

#include <string_view>
#include <vector>

#include <absl/status/statusor.h>
#include <llvm/ADT/ArrayRef.h>

#include "ir/graph/module.h"

namespace weir {

class Remarks;

struct Pass {
  std::string_view name;
  std::string_view summary;
  void (*run)(const Module&, Function&, Remarks*) = nullptr;
  /// The pass is unsound before this stage, so the passes that reach it run first.
  Stage needs = Stage::Source;
  /// A pass that reaches a later stage than it needs is a lowering: it runs at most once.
  Stage reaches = Stage::Source;
  /// In place of `run`, for a pass that looks across functions.
  void (*runOnModule)(Module&) = nullptr;
};

llvm::ArrayRef<Pass> allPasses();

enum class BarrierMode : uint8_t { Coalesced, Separate };
inline constexpr std::array<std::string_view, 2> kBarrierModeNames = {"coalesced", "separate"};

using PassList = std::vector<const Pass*>;

PassList defaultPasses(BarrierMode mode);

/// Reads "a,b,c". The empty string is the empty list.
absl::StatusOr<PassList> parsePassList(std::string_view names);

}  // namespace weir
