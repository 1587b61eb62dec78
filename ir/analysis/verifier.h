#pragma once

#include <absl/status/status.h>

#include "ir/graph/module.h"

namespace weir {

/// Checks edges, types, dominance, and that nothing remains which the function's stage rules out.
absl::Status verify(const Module& module, const Function& function);

/// The last stage at which `node` may appear.
Stage lastStageOf(const Node& node);

/// Whether `expand` makes this arithmetic out of other arithmetic, so that no back end selects it.
constexpr bool isComposite(const Node& node) {
  switch (node.op) {
    case Op::Min:
    case Op::Max:
    case Op::Abs: return isInteger(node.type);
    case Op::Rotl:
    case Op::UConvert:
    case Op::UAddOverflows:
    case Op::USubOverflows:
    case Op::UMulOverflows: return true;
    default: return false;
  }
}

}  // namespace weir
