// fill_bench_aarch64: the AArch64 fill stubs against the algorithm that they replace.
#include "bench/fill/aarch64_bench.h"

#include <llvm/Support/CommandLine.h>

#include "backend/aarch64/target.h"
#include "bench/fill/older_stubs.h"
#include "bench/support.h"
#include "ir/presets/presets.h"

namespace weir::bench {
namespace {

namespace cl = llvm::cl;

struct CommandLine {
  cl::OptionCategory category{"Benchmark"};
  cl::opt<std::string> mca{"mca", cl::desc("default: llvm-mca-19; empty to model no cycles"),
                           cl::value_desc("program"), cl::init("llvm-mca-19"), cl::cat(category)};
  cl::opt<bool> lengths{"lengths", cl::desc("a row for each length"), cl::cat(category)};
};

backend::Stubs weirStubs(bool isSimd) {
  backend::Cpu cpu(backend::Architecture::Aarch64);
  cpu.set(backend::CpuFeature::SimdFill, isSimd);
  return backend::aarch64::target().emitStubs(*preset::createModel({}), cpu);
}

/// The table comes first, and the copy stubs follow.
uint32_t fillCodeBytes(const backend::Stubs& stubs) {
  return stubs.copy.back() - stubs.routines.front().offset;
}

void run(const CommandLine& options) {
  const Algorithms algorithms{emitOlderStubs(), weirStubs(false), weirStubs(true)};
  fmt::print("Bytes of code: older {}, general registers {}, SIMD {}\n\n",
             algorithms.older.bytes.size(), fillCodeBytes(algorithms.general),
             fillCodeBytes(algorithms.simd));
  compare(algorithms, {options.mca, options.lengths});
}

}  // namespace
}  // namespace weir::bench

int main(int count, char** words) {
  weir::bench::CommandLine options;  // NOLINT(misc-const-correctness): the parser fills it in.
  llvm::cl::HideUnrelatedOptions(options.category);
  llvm::cl::ParseCommandLineOptions(count, words, "compares two ways to fill on AArch64\n");
  weir::bench::run(options);
}
