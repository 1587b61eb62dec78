// While the collector is idle, a kernel's loops are the loops it has with no barriers at all.
#include <algorithm>
#include <filesystem>
#include <map>

#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "jit/engine.h"
#include "tests/unit/support/must.h"

namespace weir::test {
namespace {

/// The number of instructions from each label in hot code to the last jump back to it, sorted.
std::vector<int> hotLoopSizes(llvm::StringRef listing, const std::string& function) {
  const llvm::StringRef hot =
      listing.split("\n" + function + ":").second.split("\n\n").first.split("; cold code").first;
  std::map<llvm::StringRef, int> labels;
  std::map<llvm::StringRef, int> loops;
  int position = 0;
  for (const llvm::StringRef annotated : llvm::split(hot, '\n')) {
    const llvm::StringRef line = annotated.split(';').first.rtrim();
    if (line.empty()) continue;
    if (line.ends_with(":")) {
      labels[line.drop_back()] = position;
    } else if (line.trim() != "nop") {
      ++position;
      const llvm::StringRef target = line.rsplit(' ').second;
      if (labels.contains(target)) loops[target] = position - labels[target];
    }
  }
  std::vector<int> sizes;
  sizes.reserve(loops.size());
  for (const auto& [label, size] : loops) sizes.push_back(size);
  std::ranges::sort(sizes);
  return sizes;
}

std::vector<int> hotLoopSizes(const std::filesystem::path& kernel, preset::Collector collector,
                              BarrierMode mode = BarrierMode::Coalesced) {
  const auto model = preset::createModel({.collector = collector, .implicitNullChecks = true});
  const auto source = llvm::MemoryBuffer::getFile(kernel.string());
  Module module = must(parseModule(*model, (*source)->getBuffer()));
  const std::string listing =
      must(compileToAssembly(module, {.pipeline = {.passes = defaultPasses(mode)}}));
  return hotLoopSizes("\n" + listing, kernel.stem());
}

TEST(IdleCodeTest, NoHotLoopHasMoreInstructionsThanWithoutBarriers) {
  int kernelsWithLoops = 0;
  for (const auto& kernel : std::filesystem::directory_iterator(WEIR_KERNEL_FOLDER)) {
    if (!kernel.path().string().ends_with(".kernel.weir")) continue;
    const std::vector<int> none = hotLoopSizes(kernel, preset::Collector::None);
    kernelsWithLoops += none.empty() ? 0 : 1;
    for (const auto collector : {preset::Collector::Shenandoah, preset::Collector::Brooks}) {
      EXPECT_THAT(hotLoopSizes(kernel, collector), testing::Pointwise(testing::Le(), none))
          << kernel.path() << ", collector " << static_cast<int>(collector);
    }
  }
  EXPECT_EQ(kernelsWithLoops, 13);
}

TEST(IdleCodeTest, SeparateBarriersDoLengthenALoop) {
  const std::filesystem::path kernel = WEIR_KERNEL_FOLDER "/kernels.ListReverse.kernel.weir";
  EXPECT_GT(hotLoopSizes(kernel, preset::Collector::Shenandoah, BarrierMode::Separate),
            hotLoopSizes(kernel, preset::Collector::None));
}

}  // namespace
}  // namespace weir::test
