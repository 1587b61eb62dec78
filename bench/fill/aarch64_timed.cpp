#include <bit>

#include "backend/fill_plan.h"
#include "bench/fill/aarch64_bench.h"
#include "bench/fill/contenders.h"
#include "bench/support.h"
#include "jit/code_memory.h"

namespace weir::bench {
namespace {

constexpr size_t kCodeBytes = 1 << 20;
constexpr uint32_t kLongBytes = 4096;

std::vector<Row> rowsFor(unsigned shift, bool showsEachLength) {
  const uint32_t most = backend::kFillTableBytes >> shift;
  std::vector<Row> rows = {repeatedCounts("to 160 bytes, repeated", shift, most),
                           randomCounts("to 160 bytes, random", shift, most),
                           oneSize(shift, kLongBytes)};
  for (uint32_t count = 1; showsEachLength && count <= most; ++count) {
    rows.push_back({fmt::format("{} bytes", count << shift), {rows.front().workloads[count - 1]}});
  }
  return rows;
}

}  // namespace

void compare(const Algorithms& algorithms, const Aarch64Options& options) {
  const std::unique_ptr<CodeMemory> memory = orExit(CodeMemory::create(kCodeBytes));
  const Array buffer(kWindowBytes + kLongBytes);
  std::array<std::vector<Contender>, backend::kElementSizes> contenders;
  for (const backend::Stubs* stubs :
       {&algorithms.older, &algorithms.older, &algorithms.general, &algorithms.simd}) {
    const std::span<const uint8_t> code = orExit(memory->allocate(stubs->bytes.size()));
    memory->write(code, stubs->bytes);
    for (unsigned shift = 0; shift < backend::kElementSizes; ++shift) {
      contenders[shift].push_back(
          calling(std::bit_cast<backend::FillFunction>(&code[stubs->fill[shift]]), buffer));
    }
  }
  fmt::print("Timed: how many times as fast as the older algorithm\n");
  fmt::print("{:<28}{:>10}{:>10}{:>10}{:>10}\n", "", "older, ns", "control", "general", "SIMD");
  for (unsigned shift = 0; shift < backend::kElementSizes; ++shift) {
    for (const Row& row : rowsFor(shift, options.showsEachLength)) {
      const std::vector<double> times = race(row, contenders[shift]);
      fmt::print("i{:<3}{:<24}{:>10.2f}", 8 << shift, row.name, times[0]);
      for (size_t i = 1; i < times.size(); ++i) fmt::print("{:>9.2f}x", times[0] / times[i]);
      fmt::print("\n");
    }
  }
}

}  // namespace weir::bench
