#include "tools/common/shared_flags.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <limits>

#include "tools/common/choice.h"

namespace weir::tools {
namespace {

namespace cl = llvm::cl;

enum class Barriers : uint8_t { Coalesced, Separate };
constexpr std::array<std::string_view, 2> kBarriersNames = {"coalesced", "separate"};
constexpr std::array<std::string_view, 2> kTargetNames = {"x86_64", "aarch64"};
constexpr int kFailedCheck = 2;

size_t parseHeapSize(llvm::StringRef text) {
  llvm::StringRef unit = text;
  size_t count = 0;
  if (!unit.consumeInteger(10, count) && count != 0) {
    const size_t power = unit.empty() ? 0 : llvm::StringRef("kmg").find_insensitive(unit[0]) + 1;
    if (power != 0) unit = unit.drop_front();
    const bool isUnit = unit.empty() || unit.equals_insensitive("b") ||
                        (power != 0 && unit.equals_insensitive("ib"));
    if (isUnit && count <= std::numeric_limits<size_t>::max() >> (10 * power)) {
      return count << (10 * power);
    }
  }
  throw UsageError{fmt::format("--heap takes a size such as 64M or 2G, not '{}'", text.str())};
}

void printLogLine(std::string_view line) { fmt::print(stderr, "[gc] {}\n", line); }

// The program cannot be stopped, and must not go on with a broken heap.
void exitOnBrokenHeap(std::string_view message) {
  std::fflush(stdout);
  fmt::print(stderr, "{}: error: {}\n", program_invocation_short_name, message);
  std::_Exit(kFailedCheck);
}

}  // namespace

struct SharedFlags::Flags {
  using Flag = cl::opt<bool>;
  using Text = cl::opt<std::string>;

  Flags(SharedFlags& owner, FlagScopes chosen)
      : scopes(std::move(chosen)), compiler(owner.compiler), collector(owner.collector) {}

  void readCompiler(SharedOptions& options) const {
    if (target.get()) options.target.architecture = target.text();
    options.target.cpu = cpu;
    options.namesBarriers = barriers.get().has_value();
    options.compile.separateBarriers = barriers.get() == Barriers::Separate;
    if (passes.getNumOccurrences() != 0) {
      if (options.namesBarriers)
        throw UsageError{"--barriers chooses the passes, as --passes does"};
      options.compile.passes = passes;
    }
    options.compile.verify = verify;
  }

  void readCollector(SharedOptions& options) const {
    runtime::Options& runtime = options.runtime;
    runtime.collector = gc.get().value_or(runtime.collector);
    options.namesCollector = gc.get().has_value();
    runtime.refMode = refs.get();
    runtime.heldPhase = gcState.get();
    options.namesHeapSize = heap.getNumOccurrences() != 0;
    if (options.namesHeapSize) runtime.heapSize = parseHeapSize(heap);
    runtime.stress = gcStress;
    runtime.seed = seed;
    if (runtime.stress && runtime.heldPhase) {
      throw UsageError{"--gc-stress changes the phase, so --gc-state cannot hold one"};
    }
    if (gcLog) runtime.log = printLogLine;
    runtime.onVerificationFailure = exitOnBrokenHeap;
    options.gcStatistics = gcStatistics;
  }

  FlagScopes scopes;
  cl::cat compiler;
  cl::cat collector;

  Text passes{"passes", cl::desc("run these passes; empty for none"), cl::value_desc("a,b"),
              cl::sub(scopes.compiling), compiler};
  Choice<Barriers> barriers{"barriers", kBarriersNames, cl::desc("default: coalesced"),
                            cl::sub(scopes.compiling), compiler};
  Choice<size_t> target{"target", kTargetNames,
                        cl::desc("default: the host; aarch64 can be simulated"),
                        cl::sub(scopes.compiling), compiler};
  Text cpu{"cpu", cl::desc("a processor, and features to add or drop"),
           cl::value_desc("name,+a,-b"), cl::sub(scopes.compiling), compiler};
  Flag verify{"verify", cl::desc("check each pass, the barriers and the registers"),
              cl::sub(scopes.verifying), compiler};

  Choice<preset::Collector> gc{"gc", preset::kCollectorNames, cl::desc("default: shenandoah"),
                               cl::sub(scopes.always), collector};
  Choice<RefMode> refs{"refs", kRefModeNames, cl::desc("default: unscaled, if the heap fits"),
                       cl::sub(scopes.always), collector};
  Choice<runtime::HeldPhase> gcState{"gc-state", runtime::kHeldPhaseNames,
                                     cl::desc("hold one phase"), cl::sub(scopes.executing),
                                     collector};
  Text heap{"heap", cl::desc("such as 64M or 2G"), cl::value_desc("size"),
            cl::sub(scopes.executing), collector};
  Flag gcStress{"gc-stress", cl::desc("collect and verify at every safepoint"),
                cl::sub(scopes.running), collector};
  cl::opt<uint64_t> seed{"seed", cl::desc("fixes what --gc-stress does"), cl::value_desc("n"),
                         cl::sub(scopes.running), collector};
  Flag gcLog{"gc-log", cl::desc("each pause and collection, on stderr"), cl::sub(scopes.running),
             collector};
  Flag gcStatistics{"gc-stats", cl::desc("the collector's totals, on stderr"),
                    cl::sub(scopes.running), collector};
};

SharedFlags::SharedFlags(const FlagScopes& scopes)
    : flags_(std::make_unique<Flags>(*this, scopes)) {}

SharedFlags::~SharedFlags() = default;

absl::StatusOr<SharedOptions> SharedFlags::read() const {
  try {
    SharedOptions options;
    flags_->readCompiler(options);
    flags_->readCollector(options);
    return options;
  } catch (const UsageError& error) {
    return absl::InvalidArgumentError(error.message);
  }
}

}  // namespace weir::tools
