#include <cstdio>
#include <exception>
#include <map>
#include <string>

#include <absl/flags/flag.h>
#include <absl/flags/parse.h>
#include <absl/flags/usage.h>
#include <fmt/core.h>

#include "bench/gc/benchmarks.h"

// NOLINTBEGIN
ABSL_FLAG(std::string, shape, "lists", "lists, interleaved, trees, mixed or random");
ABSL_FLAG(uint32_t, live, 500, "the size of the object graph, in MiB");
ABSL_FLAG(uint32_t, workers, 2, "GC threads");
ABSL_FLAG(uint32_t, rounds, 5, "repetitions");
// NOLINTEND

namespace weir::bench {
namespace {

constexpr const char* kUsage = "gc_bench full|shadows|simulate|pauses|satb [OPTION...]";

void run(const std::vector<char*>& arguments) {
  const std::map<std::string_view, void (*)(const Settings&)> commands = {
      {"full", benchmarkFullCollection},
      {"shadows", benchmarkShadowRegions},
      {"simulate", simulateManyWorkers},
      {"pauses", benchmarkPauses},
      {"satb", benchmarkSatbFilter}};
  if (arguments.size() != 2 || !commands.contains(arguments[1])) {
    throw std::invalid_argument(fmt::format("usage: {}", kUsage));
  }
  const std::string shapeName = absl::GetFlag(FLAGS_shape);
  const auto* shape = std::ranges::find(kShapeNames, shapeName);
  if (shape == kShapeNames.end()) {
    throw std::invalid_argument(fmt::format("--shape: no shape is called '{}'", shapeName));
  }
  const Settings settings{.shape = static_cast<Shape>(shape - kShapeNames.begin()),
                          .liveBytes = absl::GetFlag(FLAGS_live) * kMiB,
                          .workers = absl::GetFlag(FLAGS_workers),
                          .rounds = absl::GetFlag(FLAGS_rounds)};
  if (settings.liveBytes == 0 || settings.rounds == 0) {
    throw std::invalid_argument("--live and --rounds must be at least 1");
  }
  commands.at(arguments[1])(settings);
}

}  // namespace
}  // namespace weir::bench

int main(int argc, char** argv) {
  try {
    absl::SetProgramUsageMessage(weir::bench::kUsage);
    weir::bench::run(absl::ParseCommandLine(argc, argv));
  } catch (const std::exception& error) {
    fmt::print(stderr, "gc_bench: error: {}\n", error.what());
    return 1;
  }
}
