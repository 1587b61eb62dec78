#include "tools/optdriver/bench_command.h"

#include <algorithm>

#include <fmt/format.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include "ir/name_table.h"
#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "tools/optdriver/bench/race.h"
#include "tools/optdriver/compile.h"
#include "tools/optdriver/compile_reports.h"
#include "tools/optdriver/files.h"
#include "tools/optdriver/invocation.h"
#include "tools/optdriver/stray_faults.h"

namespace weir::optdriver {
namespace {

using bench::Variant;
using runtime::HeldPhase;

constexpr bench::Effort kEffort{.layouts = 9, .rounds = 15, .turn = std::chrono::microseconds(300)};

struct Row {
  Variant variant;
  double nanoseconds;
  double ratio;
  std::optional<bench::InstructionCounts> counts;
};

struct Table {
  std::string entry;
  std::string_view collector;
  std::string_view refs;
  HeldPhase phase;
  std::vector<Row> rows{};
  double spread = 0;
};

/// Whether barriers of this kind alone keep a program sound in the phase. The barrier of a weak
/// load also runs while marking, but a held marking frees nothing, so it is not needed there.
bool serves(const GcModel& model, std::string_view kind, HeldPhase phase) {
  const StateMask bits = phase == HeldPhase::Marking ? kMarking : kHasForwarded;
  return std::ranges::all_of(model.barriers, [&](const Barrier& barrier) {
    return barrier.kind == kind || (barrier.mask & bits) == 0 ||
           (phase == HeldPhase::Marking && barrier.site == BarrierSite::LoadedWeakRef);
  });
}

/// The first is the base, and the last is the control of the one before it.
std::vector<Variant> chooseVariants(const GcModel& model, preset::Collector collector,
                                    HeldPhase wanted) {
  const HeldPhase phase = runtime::phaseHeldBy(collector, wanted);
  std::vector<Variant> variants = {{.name = "base"}};
  std::vector<std::string> kinds;
  for (const Barrier& barrier : model.barriers) {
    if (std::ranges::count(kinds, barrier.kind) != 0) continue;
    kinds.push_back(barrier.kind);
    variants.push_back({"+" + barrier.kind, collector, BarrierMode::Separate,
                        serves(model, barrier.kind, phase) ? phase : HeldPhase::Idle,
                        barrier.kind});
  }
  if (kinds.size() > 1) {
    variants.push_back(
        {kinds.size() == 2 ? "+both" : "+all", collector, BarrierMode::Separate, phase});
  }
  if (!kinds.empty()) variants.push_back({"coalesced", collector, BarrierMode::Coalesced, phase});
  variants.push_back(variants.back());
  variants.back().name = "control";
  return variants;
}

std::string asText(const Table& table) {
  constexpr std::string_view kColumns = "{:<11}{:<12}{:>12}{:>8}{:>14}{:>10}{:>10}{:>10}\n";
  std::string text =
      fmt::format("@{} with --gc={} --refs={} --gc-state={}, per call\n\n", table.entry,
                  table.collector, table.refs, nameIn(runtime::kHeldPhaseNames, table.phase));
  text += fmt::format(kColumns, "row", "phase", "ns", "ratio", "instructions", "loads", "stores",
                      "branches");
  for (const Row& row : table.rows) {
    using Counts = bench::InstructionCounts;
    const auto count = [&](double Counts::* column) {
      return row.counts ? fmt::format("{:.1f}", (*row.counts).*column) : "-";
    };
    text +=
        fmt::format(kColumns, row.variant.name, nameIn(runtime::kHeldPhaseNames, row.variant.phase),
                    fmt::format("{:.2f}", row.nanoseconds), fmt::format("{:.2f}", row.ratio),
                    count(&Counts::instructions), count(&Counts::loads), count(&Counts::stores),
                    count(&Counts::branches));
  }
  text +=
      fmt::format("\nThe control is the same code as '{}': a difference within {:.1f}% is noise.\n",
                  table.rows.rbegin()[1].variant.name, 100 * table.spread);
  text += table.rows.back().counts
              ? "Counts cover the entry and its callees, but not the runtime or the timing loop.\n"
              : "Counting instructions needs a shorter call, and an x86-64 host.\n";
  if (table.phase != HeldPhase::Idle) {
    text += "A row without the barriers that the phase needs runs idle.\n";
  }
  return text;
}

std::string asJson(const Table& table) {
  namespace json = llvm::json;
  const auto phaseName = [](HeldPhase phase) {
    return llvm::StringRef(nameIn(runtime::kHeldPhaseNames, phase));
  };
  json::Array rows;
  for (const Row& row : table.rows) {
    json::Value counts = nullptr;
    if (row.counts) {
      counts = json::Object{{"instructions", row.counts->instructions},
                            {"loads", row.counts->loads},
                            {"stores", row.counts->stores},
                            {"branches", row.counts->branches}};
    }
    rows.push_back(json::Object{{"name", row.variant.name},
                                {"phase", phaseName(row.variant.phase)},
                                {"nanoseconds", row.nanoseconds},
                                {"ratio", row.ratio},
                                {"counts", std::move(counts)}});
  }
  const json::Value whole = json::Object{{"entry", table.entry},
                                         {"gc", llvm::StringRef(table.collector)},
                                         {"refs", llvm::StringRef(table.refs)},
                                         {"phase", phaseName(table.phase)},
                                         {"spread", table.spread},
                                         {"rows", std::move(rows)}};
  return llvm::formatv("{0:2}\n", whole);
}

/// Every row needs the same reference mode, so it must be one in which all their heaps fit.
RefMode refModeFor(const runtime::Options& options, size_t rows) {
  constexpr size_t kUnscaledRoom = size_t{3} << 30;
  return options.refMode.value_or(options.heapSize <= kUnscaledRoom / rows ? RefMode::Unscaled
                                                                           : RefMode::Wide);
}

}  // namespace

ExitStatus benchCommand(const Options& options) {
  const absl::StatusOr<std::string> source = readInput(options.input);
  if (!source.ok()) return report(source.status());
  const auto model = preset::createModel({.collector = options.runtime.collector});
  const absl::StatusOr<Module> module = parseModule(*model, *source, options.inputName());
  if (!module.ok()) return report(module.status());
  const absl::StatusOr<runtime::Invocation> invocation = findInvocation(options, *module);
  if (!invocation.ok()) return report(invocation.status());

  const HeldPhase phase = options.runtime.heldPhase.value_or(HeldPhase::Idle);
  const std::vector<Variant> variants = chooseVariants(*model, options.runtime.collector, phase);
  const RefMode refs = refModeFor(options.runtime, variants.size());
  CompileReports reports(options);
  bench::Workload workload{*source, options.inputName(), *invocation, options.runtime,
                           reports.compileOptions()};
  workload.runtime.refMode = refs;
  reportStrayFaults(EngineKind::Native);
  workload.onDeadEnd = hostOptions(options).onDeadEnd;
  const absl::StatusOr<bench::RaceResult> result = race(workload, variants, kEffort);
  if (!result.ok()) return report(result.status());
  if (const std::optional<Trap>& trap = result->trap) return report(options.inputName(), *trap);

  const std::vector<bench::Times>& times = result->times;
  Table table{options.entry, model->name, nameIn(kRefModeNames, refs), phase};
  table.spread = bench::spread(times.back(), times.rbegin()[1]);
  for (size_t i = 0; i < variants.size(); ++i) {
    std::optional<bench::InstructionCounts> counts;
    if (i == 0 || table.rows.front().counts) {  // No row is shorter than the base.
      const auto contender = bench::Contender::create(workload, variants[i], 0);
      if (!contender.ok()) return report(contender.status());
      counts = (*contender)->countInstructions();
    }
    table.rows.push_back(
        {variants[i], bench::median(times[i]), bench::ratio(times[i], times.front()), counts});
  }
  return report(writeOutput("-", options.json ? asJson(table) : asText(table)));
}

}  // namespace weir::optdriver
