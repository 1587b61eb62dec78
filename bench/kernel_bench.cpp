// kernel_bench: what barriers cost on the programs in bench/kernels/.
#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>
#include <llvm/Support/CommandLine.h>

#include "bench/kernel_files.h"
#include "bench/support.h"
#include "ir/name_table.h"
#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "tools/optdriver/bench/race.h"

namespace weir::bench {
namespace {

namespace cl = llvm::cl;
using namespace std::chrono_literals;
using preset::Collector;
using runtime::HeldPhase;

constexpr Effort kQuick{.layouts = 7, .rounds = 8, .turn = 100us};
constexpr Effort kFull{.layouts = 21, .rounds = 20, .turn = 300us};
constexpr size_t kHeapSize = size_t{8} << 20;
constexpr size_t kPhaseCount = runtime::kHeldPhaseNames.size();

struct CommandLine {
  cl::OptionCategory category{"Benchmark"};
  cl::opt<std::string> filter{"filter", cl::desc("kernels whose name or set matches"),
                              cl::value_desc("regex"), cl::cat(category)};
  cl::opt<std::string> collector{"gc", cl::desc("one model; default: all with barriers"),
                                 cl::cat(category)};
  cl::opt<std::string> refs{"refs", cl::desc("default: unscaled"), cl::init("unscaled"),
                            cl::cat(category)};
  cl::opt<bool> quick{"quick", cl::desc("fewer layouts, shorter rounds"), cl::cat(category)};
  cl::opt<bool> counts{"counts", cl::desc("also count instructions, while idle"),
                       cl::cat(category)};
  cl::opt<std::string> folder{"kernels", cl::desc("the folder of kernels"),
                              cl::init(WEIR_KERNEL_FOLDER), cl::cat(category)};
};

// The rows of a race: these two, then a separate and a coalesced one for each phase.
constexpr size_t kNone = 0;
constexpr size_t kControl = 1;
constexpr size_t separateIn(size_t phase) { return 2 + (2 * phase); }
constexpr size_t coalescedIn(size_t phase) { return 3 + (2 * phase); }

std::vector<Variant> variantsOf(Collector collector) {
  std::vector<Variant> variants = {{"none"}, {"control", collector}};
  for (size_t phase = 0; phase < kPhaseCount; ++phase) {
    for (const BarrierMode mode : {BarrierMode::Separate, BarrierMode::Coalesced}) {
      variants.push_back(
          {fmt::format("{} {}", nameIn(kBarrierModeNames, mode), runtime::kHeldPhaseNames[phase]),
           collector, mode, static_cast<HeldPhase>(phase)});
    }
  }
  return variants;
}

/// One figure of a kernel. Only ratios have a mean.
struct Cell {
  double value;
  int decimals;
  bool isRatio = false;
  char mark = ' ';
};
using Cells = std::vector<Cell>;

void printHeadings(bool hasCounts) {
  fmt::print("{:14}{:>16}{:>16}{:>32}{:>8}{:>8}{:>16}{:>16}{}\n", "", "idle ns/op",
             "idle over none", "speed-up over separate", "marking", "control", "hot bytes",
             "total bytes", hasCounts ? "    idle instructions/op" : "");
  std::vector<std::string_view> names = {"none",  "coal.", "sep.",   "coal.", "idle",
                                         "mark",  "evac",  "update", "ns/op", "spread%",
                                         "coal.", "/sep.", "coal.",  "/sep."};
  if (hasCounts) names.insert(names.end(), {"none", "sep.", "coal."});
  fmt::print("{:<14}{:>8}\n", "kernel", fmt::join(names, ""));
}

Cells measureKernel(const Kernel& kernel, Collector collector, RefMode refs,
                    const CommandLine& options) {
  const auto model = preset::createModel({.collector = collector});
  const Module module = orExit(parseModule(*model, kernel.source, kernel.path));
  const Workload workload{kernel.source,
                          kernel.path,
                          {functionNamed(module, "run"), functionNamed(module, "setup")},
                          {.heapSize = kHeapSize, .refMode = refs}};
  const std::vector<Variant> variants = variantsOf(collector);
  const RaceResult result = orExit(race(workload, variants, options.quick ? kQuick : kFull));
  if (const std::optional<Trap>& trap = result.trap) {
    fail(fmt::format("{}:{}: trap: {}", kernel.path, trap->line, nameIn(kTrapNames, trap->kind)));
  }

  const std::vector<Times>& times = result.times;
  const auto perOperation = [&](size_t row) {
    return Cell{median(times[row]) / kernel.operations, 2};
  };
  const auto timeRatio = [&](size_t row, size_t baseline) {
    return Cell{ratio(times[row], times[baseline]), 3, true};
  };
  const double noise = spread(times[kControl], times[coalescedIn(0)]);
  Cells cells = {perOperation(kNone), perOperation(coalescedIn(0)), timeRatio(separateIn(0), kNone),
                 timeRatio(coalescedIn(0), kNone)};
  for (size_t phase = 0; phase < kPhaseCount; ++phase) {
    cells.push_back(timeRatio(separateIn(phase), coalescedIn(phase)));
    if (cells.back().value * (1 + noise) < 1) cells.back().mark = '!';
  }
  cells.push_back(perOperation(coalescedIn(static_cast<size_t>(HeldPhase::Marking))));
  cells.push_back({100 * noise, 1});

  const auto contender = [&](size_t row) {
    return orExit(Contender::create(workload, variants[row], 0));
  };
  const FunctionId function = functionNamed(module, kernel.name);
  const CodeSize coalesced = contender(coalescedIn(0))->codeSize(function);
  const CodeSize separate = contender(separateIn(0))->codeSize(function);
  for (const auto part : {&CodeSize::hot, &CodeSize::total}) {
    const auto bytes = static_cast<double>(coalesced.*part);
    cells.push_back({bytes, 0});
    cells.push_back({bytes / static_cast<double>(separate.*part), 3, true});
  }
  if (options.counts) {
    for (const size_t row : {kNone, separateIn(0), coalescedIn(0)}) {
      const std::optional<InstructionCounts> counts = contender(row)->countInstructions();
      cells.push_back({counts ? counts->instructions / kernel.operations : NAN, 1});
    }
  }
  return cells;
}

void printRow(std::string_view name, const Cells& cells, bool onlyRatios) {
  std::string line = fmt::format("{:<15}", name);
  for (const auto& [value, decimals, isRatio, mark] : cells) {
    line += onlyRatios && !isRatio ? std::string(8, ' ')
                                   : fmt::format("{:>7.{}f}{}", value, decimals, mark);
  }
  fmt::print("{}\n", llvm::StringRef(line).rtrim().str());
  std::fflush(stdout);
}

Cells geometricMeans(const std::vector<Cells>& rows) {
  Cells means = rows.front();
  for (size_t column = 0; column < means.size(); ++column) {
    std::vector<double> values;
    for (const Cells& row : rows) values.push_back(row[column].value);
    means[column].value = geometricMean(values);
    means[column].mark = ' ';
  }
  return means;
}

void measureModel(const std::vector<Kernel>& kernels, Collector collector, RefMode refs,
                  const CommandLine& options) {
  fmt::print("--gc={} --refs={}\n", nameIn(preset::kCollectorNames, collector),
             nameIn(kRefModeNames, refs));
  printHeadings(options.counts);
  std::map<std::string, std::vector<Cells>> sets;
  for (const Kernel& kernel : kernels) {
    const Cells cells = measureKernel(kernel, collector, refs, options);
    printRow(kernel.name, cells, false);
    sets["all"].push_back(cells);
    for (const std::string& set : kernel.sets) sets[set].push_back(cells);
  }
  fmt::print("geometric means\n");
  for (const auto& [set, rows] : sets) printRow(" " + set, geometricMeans(rows), true);
  fmt::print("\n");
}

void run(const CommandLine& options) {
  const std::vector<Kernel> kernels = readKernels(options.folder, options.filter);
  if (kernels.empty()) fail(fmt::format("no kernel matches '{}'", options.filter.getValue()));
  const auto refs = choice<RefMode>("refs", kRefModeNames, options.refs);
  if (!options.collector.empty()) {
    measureModel(kernels, choice<Collector>("gc", preset::kCollectorNames, options.collector), refs,
                 options);
  } else {
    for (size_t i = 0; i < preset::kCollectorNames.size(); ++i) {
      const auto collector = static_cast<Collector>(i);
      if (collector != Collector::None) measureModel(kernels, collector, refs, options);
    }
  }
  fmt::print("! marks a phase in which coalesced is slower than separate, beyond the spread.\n");
}

}  // namespace
}  // namespace weir::bench

int main(int argc, char** argv) {
  weir::bench::CommandLine options;
  llvm::cl::HideUnrelatedOptions(options.category);
  llvm::cl::ParseCommandLineOptions(argc, argv, "times the kernels with and without barriers\n");
  weir::bench::run(options);
}
