#pragma once

#include "passes/coalesce/areas.h"
#include "passes/common/remarks.h"

namespace weir {

/// Tells `remarks` that an area is about to be versioned: its test, its barriers, and what ends it.
void explainVersioning(const Module& module, const Function& function, const Area& area,
                       Remarks& remarks);

/// Gives the reason why the guards in `regions` stay as they are.
void explainKept(const Function& function, const Guards& guards, llvm::ArrayRef<RegionId> regions,
                 std::string_view reason, Remarks* remarks);

}  // namespace weir
