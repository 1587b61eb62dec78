// Runs each fill in the simulator at every alignment, and gives the instructions that it executed
// to llvm-mca. That model has perfect branch prediction and no caches, and it does not charge for
// a misaligned store.
#include <algorithm>
#include <cstring>
#include <map>

#include <llvm/ADT/StringRef.h>

#include "backend/aarch64/simulated_core.h"
#include "backend/aarch64/target.h"
#include "backend/fill_plan.h"
#include "bench/fill/aarch64_bench.h"
#include "bench/fill/run_tool.h"
#include "bench/support.h"

namespace weir::bench {
namespace {

namespace a64 = vixl::aarch64;

constexpr uint32_t kCalls = 16;  // One for each alignment of a byte.
constexpr int kIterations = 4;   // Enough to make filling the pipeline negligible.
constexpr uint64_t kValue = 0x8877'6655'4433'2211;
constexpr std::array<uint32_t, 4> kLongBytes = {168, 256, 512, 1024};
// Without it, llvm-mca would make each call wait for the registers that the last one changed.
constexpr std::string_view kArguments = "mov x0, x19\nmov x1, x20\nmov x2, x21\n";

struct Fill {
  unsigned sizeShift;
  uint32_t bytes;
};

/// By fill, for one call.
using Figures = std::vector<double>;

struct Traces {
  Figures instructions;
  Figures branches;
  std::string assembly;  // A region for each fill.
};

class Tracer {
 public:
  explicit Tracer(const backend::Stubs& stubs) : stubs_(stubs), core_(stubs.bytes) {}

  Traces run(std::span<const Fill> fills) {
    core_.trace = [this](const uint8_t* address) { record(address); };
    for (const Fill fill : fills) {
      traces_.instructions.push_back(0);
      traces_.branches.push_back(0);
      traces_.assembly += "# LLVM-MCA-BEGIN\n";
      for (uint32_t i = 0; i < kCalls; ++i) call(fill, (i << fill.sizeShift) % kCalls);
      traces_.assembly += "# LLVM-MCA-END\n";
    }
    return std::move(traces_);
  }

 private:
  void call(Fill fill, uint32_t start) {
    alignas(kCalls) std::array<uint8_t, kLongBytes.back() + (2 * kCalls)> actual{};
    auto expected = actual;
    const uint32_t size = 1U << fill.sizeShift;
    for (uint32_t at = 0; at < fill.bytes; at += size)
      std::memcpy(&expected[start + at], &kValue, size);
    traces_.assembly += kArguments;
    core_.WriteRegister(0, &actual[start]);
    core_.WriteRegister(1, kValue);
    core_.WriteRegister<uint64_t>(2, fill.bytes >> fill.sizeShift);
    core_.call(&stubs_.bytes[stubs_.fill[fill.sizeShift]]);
    if (actual != expected) fail(fmt::format("a fill of {} bytes went wrong", fill.bytes));
  }

  void record(const uint8_t* address) {
    const auto* instruction = reinterpret_cast<const a64::Instruction*>(address);
    const bool isIndirect = instruction->Mask(a64::UnconditionalBranchToRegisterFMask) ==
                            a64::UnconditionalBranchToRegisterFixed;
    traces_.instructions.back() += 1.0 / kCalls;
    if (instruction->IsImmBranch() || isIndirect) traces_.branches.back() += 1.0 / kCalls;
    std::string& text = texts_[address];
    if (text.empty()) {
      const auto offset = static_cast<uint32_t>(address - stubs_.bytes.data());
      const auto anywhere = [](uint32_t, uint32_t) { return std::string("."); };
      text = backend::aarch64::target().decode(stubs_.bytes, offset, anywhere).text;
      text = text.substr(0, text.find(" (")) + '\n';  // VIXL repeats some numbers in decimal.
    }
    traces_.assembly += text;
  }

  const backend::Stubs& stubs_;
  backend::aarch64::SimulatedCore core_;
  Traces traces_;
  std::map<const uint8_t*, std::string> texts_;
};

Figures modelCycles(const std::string& mca, const std::string& cpu, const Traces& traces) {
  const std::string report =
      runTool({mca, "-mtriple=aarch64", "-mcpu=" + cpu, fmt::format("-iterations={}", kIterations),
               "-all-views=false", "-summary-view"},
              traces.assembly);
  constexpr llvm::StringLiteral kLabel = "Total Cycles:";
  Figures cycles;
  for (llvm::StringRef rest = report; !(rest = rest.split(kLabel).second.ltrim()).empty();) {
    uint64_t total = 0;
    if (rest.consumeInteger(10, total)) break;
    cycles.push_back(static_cast<double>(total) / (kCalls * kIterations));
  }
  if (cycles.size() != traces.instructions.size()) fail("llvm-mca did not report on every fill");
  return cycles;
}

struct Measure {
  std::string name;
  Figures older;
  Figures newer;
};

/// The geometric means over the fills that `includes` accepts.
void printRow(std::string_view name, std::span<const Measure> measures, std::span<const Fill> fills,
              const std::function<bool(Fill)>& includes) {
  const auto meanOf = [&](const Figures& figures) {
    Figures included;
    for (size_t i = 0; i < fills.size(); ++i) {
      if (includes(fills[i])) included.push_back(figures[i]);
    }
    return geometricMean(included);
  };
  fmt::print("{:<20}", name);
  for (const Measure& measure : measures) {
    const double older = meanOf(measure.older);
    const double newer = meanOf(measure.newer);
    fmt::print("{:>8.1f}{:>6.1f}{:>6.2f}x", older, newer, older / newer);
  }
  fmt::print("\n");
}

void printTable(std::string_view title, std::span<const Measure> measures,
                std::span<const Fill> fills, bool showsEachLength) {
  fmt::print("{}: older, newer, and their ratio\n{:<20}", title, "");
  for (const Measure& measure : measures) fmt::print("{:>21}", measure.name);
  fmt::print("\n");
  const auto isShort = [](Fill fill) { return fill.bytes <= backend::kFillTableBytes; };
  for (unsigned shift = 0; shift < backend::kElementSizes; ++shift) {
    printRow(fmt::format("i{} to 160 bytes", 8 << shift), measures, fills,
             [&](Fill fill) { return fill.sizeShift == shift && isShort(fill); });
  }
  printRow("all to 160 bytes", measures, fills, isShort);
  for (const uint32_t bytes : kLongBytes) {
    printRow(fmt::format("all, {} bytes", bytes), measures, fills,
             [&](Fill fill) { return fill.bytes == bytes; });
  }
  for (const Fill one : fills.first(showsEachLength ? fills.size() : 0)) {
    printRow(fmt::format("i{}, {} bytes", 8 << one.sizeShift, one.bytes), measures, fills,
             [&](Fill fill) { return fill.sizeShift == one.sizeShift && fill.bytes == one.bytes; });
  }
  fmt::print("\n");
}

}  // namespace

void compare(const Algorithms& algorithms, const Aarch64Options& options) {
  std::vector<Fill> fills;
  for (unsigned shift = 0; shift < backend::kElementSizes; ++shift) {
    for (uint32_t count = 1; count <= backend::kFillTableBytes >> shift; ++count) {
      fills.push_back({shift, count << shift});
    }
    for (const uint32_t bytes : kLongBytes) fills.push_back({shift, bytes});
  }
  const auto measure = [&](const backend::Stubs& stubs) {
    Traces traces = Tracer(stubs).run(fills);
    std::vector<Measure> measures = {{"instructions", {}, traces.instructions},
                                     {"branches", {}, traces.branches}};
    for (const std::string cpu : {"n1", "n2", "v1"}) {
      if (options.mca.empty()) break;
      measures.push_back(
          {cpu + " cycles, modelled", {}, modelCycles(options.mca, "neoverse-" + cpu, traces)});
    }
    return measures;
  };
  const std::vector<Measure> older = measure(algorithms.older);
  for (const bool isSimd : {false, true}) {
    std::vector<Measure> measures = measure(isSimd ? algorithms.simd : algorithms.general);
    for (size_t i = 0; i < measures.size(); ++i) measures[i].older = older[i].newer;
    printTable(isSimd ? "SIMD registers" : "General registers", measures, fills,
               options.showsEachLength);
  }
}

}  // namespace weir::bench
