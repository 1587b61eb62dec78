// fill_bench: the host's fills against the C library's memset and HotSpot's Arrays.fill.
#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/JSON.h>

#include "backend/cpu_models.h"
#include "backend/fill_plan.h"
#include "bench/fill/contenders.h"
#include "bench/fill/hotspot.h"
#include "bench/support.h"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace weir::bench {
namespace {

namespace cl = llvm::cl;
using backend::kFillTableBytes;

struct CommandLine {
  cl::OptionCategory category{"Benchmark"};
  cl::opt<std::string> sizes{"sizes", cl::desc("a row for the size:probability pairs in this file"),
                             cl::value_desc("file"), cl::cat(category)};
  cl::list<std::string> cpus{"cpu", cl::desc("the processor; each further one adds a column"),
                             cl::value_desc("name,+a,-b"), cl::cat(category)};
  cl::list<std::string> javas{"java", cl::desc("a JVM to race against; may be repeated"),
                              cl::value_desc("path"), cl::cat(category)};
  cl::opt<unsigned> largest{"largest", cl::desc("the longest fill; default: 65536"),
                            cl::value_desc("KiB"), cl::init(65536), cl::cat(category)};
  cl::opt<std::string> json{"json", cl::desc("also write the times to this file"),
                            cl::value_desc("file"), cl::cat(category)};
};

/// For each row, its name and the nanoseconds of its contenders.
using Record = llvm::json::Array;

void addRow(Record& record, const std::string& name, llvm::json::Object times) {
  record.push_back(llvm::json::Object{{"name", name}, {"ns", std::move(times)}});
}

struct Column {
  std::string name;
  Contender contender;
};

#ifdef __x86_64__
// What the stubs would gain from non-temporal stores.
void fillNonTemporally(void* to, uint64_t value, size_t count) {
  constexpr size_t kLine = 64;
  auto* at = static_cast<char*>(to);
  char* end = at + count;
  const size_t head = std::min(count, -std::bit_cast<size_t>(at) % kLine);
  std::memset(at, static_cast<int>(value), head);
  const __m128i vector = _mm_set1_epi8(static_cast<char>(value));
  for (at += head; at + kLine <= end; at += kLine) {
    for (size_t i = 0; i < 4; ++i) _mm_stream_si128(reinterpret_cast<__m128i*>(at) + i, vector);
  }
  _mm_sfence();
  std::memset(at, static_cast<int>(value), end - at);
}
#endif

/// The first column is in nanoseconds, and the others are its time divided by theirs.
void printRace(std::span<const Row> rows, std::span<const Column> columns, Array& buffer,
               Record& record) {
  const auto widthOf = [](const Column& column) { return std::max<size_t>(column.name.size(), 9); };
  std::vector<Contender> contenders;
  fmt::print("{:<22}", "");
  for (const Column& column : columns) {
    fmt::print("  {:>{}}", column.name, widthOf(column));
    contenders.push_back(column.contender);
  }
  for (const Row& row : rows) {
    buffer.setLength(row.workloads.back().bufferBytes());
    const std::vector<double> times = race(row, contenders);
    llvm::json::Object named;
    for (size_t i = 0; i < times.size(); ++i) named[columns[i].name] = times[i];
    addRow(record, row.name, std::move(named));
    fmt::print("\n{:<22}  {:>{}.2f}", row.name, times[0], widthOf(columns[0]));
    for (size_t i = 1; i < times.size(); ++i) {
      fmt::print("  {:>{}.2f}x", times[0] / times[i], widthOf(columns[i]) - 1);
    }
  }
  fmt::print("\n\n");
}

void raceMemset(const CommandLine& options, const std::deque<WeirFills>& weirs, Record& record) {
  std::vector<Row> shortRows = {repeatedCounts("1-160, repeated", 0, kFillTableBytes),
                                randomCounts("1-160, random", 0, kFillTableBytes)};
  if (!options.sizes.empty()) shortRows.push_back(sizesFromFile(options.sizes));
  std::vector<Row> longRows;
  for (uint32_t size = 1; size <= std::min(options.largest.getValue(), 1U << 20); size *= 4) {
    longRows.push_back(oneSize(0, size << 10));
  }
  size_t bytes = shortRows.back().workloads.back().bufferBytes();
  for (const Row& row : longRows) bytes = std::max(bytes, row.workloads.back().bufferBytes());
  Array buffer(bytes);

  // It takes the same registers, and this way it has no wrapper to pay for.
  const Contender library = calling(std::bit_cast<backend::FillFunction>(&std::memset), buffer);
  std::vector<Column> columns = {{"memset, ns", library},
                                 {"control", library},
                                 {"stub", weirs.front().callingStubs(buffer)},
                                 {"compiled", weirs.front().compiled(buffer)}};
  for (size_t i = 1; i < weirs.size(); ++i) {
    columns.push_back({options.cpus[i], weirs[i].callingStubs(buffer)});
  }
  fmt::print("Bytes at random starts: how many times as fast as memset\n");
  printRace(shortRows, columns, buffer, record);
#ifdef __x86_64__
  columns.push_back({"non-temporal", calling(fillNonTemporally, buffer)});
#endif
  if (!longRows.empty()) printRace(longRows, columns, buffer, record);
}

void raceHotSpot(const CommandLine& options, const WeirFills& weir, Record& record) {
  std::vector<Row> rows;
  for (const bool isInBytes : {true, false}) {
    for (unsigned shift = isInBytes ? 0 : 1; shift < backend::kElementSizes; ++shift) {
      const uint32_t most = kFillTableBytes >> (isInBytes ? shift : 0);
      const std::string name = fmt::format("i{} x 1-{}", 8 << shift, most);
      rows.push_back(repeatedCounts(name + ", repeated", shift, most));
      rows.push_back(randomCounts(name + ", random", shift, most));
    }
  }
  fmt::print("A compiled loop of fills: ns, and how many times as fast as the best HotSpot\n");
  std::vector<std::vector<double>> peers;
  for (const std::string& java : options.javas) {
    for (const char* option : {"-XX:-OptimizeFill", "-XX:+OptimizeFill"}) {
      peers.push_back(timeHotSpot(java, option, rows));
      fmt::print("JVM {}: {} {}\n", peers.size(), java, option);
    }
  }
  fmt::print("{:<22}", "");
  for (size_t i = 1; i <= peers.size(); ++i) fmt::print("{:>9}", fmt::format("JVM {}", i));
  fmt::print("{:>9}{:>9}\n", "Weir", "speed-up");

  Array buffer(rows.back().workloads.back().bufferBytes());
  const Contender compiled = weir.compiled(buffer);
  for (size_t i = 0; i < rows.size(); ++i) {
    const Workload& longest = rows[i].workloads.back();
    buffer.setLength(longest.bufferBytes() >> longest.sizeShift);
    const double time = race(rows[i], {&compiled, 1}).front();
    double best = HUGE_VAL;
    fmt::print("{:<22}", rows[i].name);
    for (const std::vector<double>& peer : peers) {
      fmt::print("{:>9.2f}", peer[i]);
      best = std::min(best, peer[i]);
    }
    fmt::print("{:>9.2f}{:>8.2f}x\n", time, best / time);
    addRow(record, rows[i].name, llvm::json::Object{{"Weir", time}, {"HotSpot", best}});
  }
}

void run(const CommandLine& options) {
  std::deque<WeirFills> weirs;
  for (const std::string& name : options.cpus) {
    const backend::Cpu cpu =
        name == "host" ? hostCpu() : orExit(backend::parseCpu(name, hostCpu()));
    if (cpu.architecture() != backend::kHostArchitecture) {
      fail(fmt::format("--cpu={} is not of this host's architecture", name));
    }
    weirs.emplace_back(cpu);
  }
  if (weirs.empty()) weirs.emplace_back(hostCpu());
  Record record;
  raceMemset(options, weirs, record);
  if (!options.javas.empty()) raceHotSpot(options, weirs.front(), record);
  if (options.json.empty()) return;
  llvm::ExitOnError("error: ")(llvm::writeToOutput(options.json, [&](llvm::raw_ostream& file) {
    file << llvm::json::Value(std::move(record)) << '\n';
    return llvm::Error::success();
  }));
}

}  // namespace
}  // namespace weir::bench

int main(int count, char** words) {
  weir::bench::CommandLine options;  // NOLINT(misc-const-correctness): the parser fills it in.
  llvm::cl::HideUnrelatedOptions(options.category);
  llvm::cl::ParseCommandLineOptions(count, words, "times fills against memset and HotSpot\n");
  weir::bench::run(options);
}
