#include "passes/pass_table.h"

#include <algorithm>

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

#include "ir/suggestion.h"
#include "passes/barriers/elide_barriers.h"
#include "passes/barriers/expose_slow_paths.h"
#include "passes/barriers/insert_barriers.h"
#include "passes/coalesce/batch_barriers.h"
#include "passes/coalesce/coalesce.h"
#include "passes/coalesce/combine_flags.h"
#include "passes/expand/expand.h"
#include "passes/loops/insert_polls.h"
#include "passes/loops/optimize_loops.h"
#include "passes/ranges/skip_zeroing.h"
#include "passes/simplify/inline_calls.h"
#include "passes/simplify/mark_leaf_calls.h"
#include "passes/simplify/replace_scalars.h"
#include "passes/simplify/simplify.h"
#include "passes/simplify/split_checks.h"

namespace weir {
namespace {

/// A pass that makes no remarks.
template <void (*Run)(const Module&, Function&)>
void silent(const Module& module, Function& function, Remarks* /*remarks*/) {
  Run(module, function);
}

// In the order of the default pipeline.
constexpr std::array kPasses = {
    Pass{.name = "inline", .summary = "inline small callees", .runOnModule = inlineCalls},
    Pass{.name = "leaf-calls",
         .summary = "mark the calls that cannot reach a safepoint",
         .runOnModule = markLeafCalls},
    Pass{"checks", "split null, bounds and divisor checks off their operations",
         silent<splitChecks>},
    Pass{"simplify", "peepholes, value numbering, load forwarding, redundant checks and dead code",
         silent<simplify>},
    Pass{"scalars", "keep the fields of an object that seldom escapes in values",
         silent<replaceScalars>},
    Pass{"loops", "hoist, make fills, remove range checks, unroll and strip-mine",
         silent<optimizeLoops>},
    Pass{"zeroing", "skip the zeroing of an array that is overwritten at once",
         silent<skipZeroing>},
    Pass{"polls", "poll in every loop and recursion", silent<insertPolls>, Stage::Source,
         Stage::Polled},
    Pass{"slow-paths", "give polls and allocations their cold edges", silent<exposeSlowPaths>,
         Stage::Polled, Stage::SlowPaths},
    Pass{"barriers", "insert the GC model's barriers, each behind its own flag",
         silent<insertBarriers>, Stage::SlowPaths, Stage::Barriers},
    Pass{"elide", "drop the barriers that are provably not needed", elideBarriers, Stage::Barriers},
    // A poll added later could fall between a test and the code that relies on it.
    Pass{"combine-flags", "turn flag reads into masked tests of one state word",
         silent<combineFlags>, Stage::Polled},
    Pass{"coalesce", "version runs of barriers behind one test", coalesce, Stage::SlowPaths},
    Pass{"batch", "give a run of SATB barriers one buffer check", silent<batchBarriers>,
         Stage::Barriers},
    Pass{"expand", "expand the barriers that are left, and lower objects to raw memory",
         silent<expand>, Stage::Barriers, Stage::Expanded},
};

}  // namespace

llvm::ArrayRef<Pass> allPasses() { return kPasses; }

PassList defaultPasses(BarrierMode mode) {
  PassList passes;
  passes.reserve(kPasses.size());
  for (const Pass& pass : kPasses) {
    const bool optimizesBarriers = pass.run == elideBarriers || pass.run == silent<combineFlags> ||
                                   pass.run == coalesce || pass.run == silent<batchBarriers>;
    if (mode == BarrierMode::Coalesced || !optimizesBarriers) passes.push_back(&pass);
  }
  return passes;
}

absl::StatusOr<PassList> parsePassList(std::string_view names) {
  llvm::SmallVector<llvm::StringRef, 16> parts;
  llvm::StringRef(names).split(parts, ',', -1, false);
  PassList passes;
  for (const llvm::StringRef part : parts) {
    const std::string_view name = part.trim();
    const auto* found = std::ranges::find(kPasses, name, &Pass::name);
    if (found == kPasses.end()) {
      std::array<std::string_view, kPasses.size()> known;
      std::ranges::transform(kPasses, known.begin(), &Pass::name);
      return absl::InvalidArgumentError(fmt::format("unknown pass '{}'; the passes are {}{}", name,
                                                    fmt::join(known, ", "), suggest(name, known)));
    }
    passes.push_back(found);
  }
  return passes;
}

}  // namespace weir
