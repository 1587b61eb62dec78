#include "bench/fill/hotspot.h"

#include <sstream>

#include <llvm/Support/EndianStream.h>

#include "bench/fill/run_tool.h"
#include "bench/support.h"

namespace weir::bench {
namespace {

std::string serialize(std::span<const Row> rows) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  llvm::support::endian::Writer writer(stream, llvm::endianness::big);
  size_t total = 0;
  for (const Row& row : rows) total += row.workloads.size();
  writer.write(static_cast<uint32_t>(total));
  for (const Row& row : rows) {
    for (const Workload& workload : row.workloads) {
      writer.write<uint32_t>({workload.sizeShift, static_cast<uint32_t>(workload.starts.size())});
      writer.write<uint32_t>(workload.starts);
      writer.write<uint32_t>(workload.counts);
    }
  }
  return bytes;
}

}  // namespace

// Under the serial collector, HotSpot's counted loops have no polls.
std::vector<double> timeHotSpot(const std::string& java, const std::string& option,
                                std::span<const Row> rows) {
  std::istringstream output(
      runTool({java, "-XX:+UseSerialGC", "-XX:CompileCommand=quiet",
               "-XX:CompileCommand=dontinline,Fills::kernel", option, WEIR_FILLS_JAVA},
              serialize(rows)));
  std::vector<double> means;
  for (const Row& row : rows) {
    std::vector<double> times(row.workloads.size());
    for (double& time : times) {
      if (!(output >> time)) fail(fmt::format("'{}' printed too few times", java));
    }
    means.push_back(geometricMean(times));
  }
  return means;
}

}  // namespace weir::bench
