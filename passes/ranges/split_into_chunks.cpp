// A chunk is the unit that gets one set of barriers and one call to a stub, so it holds up a pause
// for as long as it runs. Nearly every operation is a single chunk. A longer one first goes through
// a cold loop, which does a full chunk and polls until one chunk is left:
//
//   while (count > size) { chunk(start, size); safepoint; start += size; count -= size }
//   chunk(start, count)
//
// A copy to a higher index takes those chunks from the end, so that it reads every element of an
// overlap before it writes there. That order is as good as the other when the arrays differ.
#include "passes/ranges/split_into_chunks.h"

#include "ir/edit/sites.h"
#include "ir/graph/builder.h"
#include "ir/graph/gc_model.h"
#include "ir/graph/range_access.h"

namespace weir {
namespace {

// Some tens of microseconds, and enough for the stubs to reach their best speed.
constexpr uint32_t kChunkBytes = 1U << 20;
// A barrier may have to copy the object behind each reference.
constexpr uint32_t kChunkReferences = 1U << 12;
constexpr double kLongProbability = 0.0001;
constexpr double kRepeatProbability = 0.5;

class ChunkSplitter {
 public:
  ChunkSplitter(const GcModel& model, Function& function, NodeId site)
      : function_(function),
        builder_(function),
        site_(site),
        range_(function[site].op),
        inputs_(function.inputs(site)),
        size_(function[site].storage == Type::Ref
                  ? kChunkReferences
                  : kChunkBytes >> model.sizeShiftOf(function[site].storage)) {}

  void run() {
    builder_.insertBefore(site_);
    NodeId& count = inputs_[range_.extent];
    if (!range_.copies) count = builder_.binary(Op::Sub, count, inputs_[range_.start]);
    function_[site_].op = range_.copies ? Op::CopyChunk : Op::FillChunk;
    function_[site_].variant = 0;
    if (function_[count].op != Op::Const || function_[count].immediate > size_) addLoop();
    function_.setInputs(site_, inputs_);
  }

 private:
  using Inputs = llvm::SmallVector<NodeId, 5>;

  /// The inputs that change from chunk to chunk, the count first.
  llvm::SmallVector<size_t, 3> changing() const {
    if (range_.copies) return {range_.extent, range_.start, RangeAccess::kSourceStart};
    return {range_.extent, range_.start};
  }

  Inputs withPhisIn(RegionId region) {
    Inputs inputs = inputs_;
    for (const size_t at : changing()) inputs[at] = function_.addPhi(region, Type::I32);
    return inputs;
  }

  void addLoop() {
    const RegionId before = builder_.region();
    const RegionId last = function_.splitBefore(site_);
    const RegionId loop = function_.addRegionLike(before);
    function_[loop].frequency *= static_cast<float>(kLongProbability / (1 - kRepeatProbability));
    function_[loop].name = function_.addName("chunk");
    const Inputs inLoop = withPhisIn(loop);
    const Inputs inLast = withPhisIn(last);
    const auto repeatIfLong = [&](const Inputs& rest, double probability) {
      Inputs arguments;
      for (const size_t at : changing()) arguments.push_back(rest[at]);
      builder_.branch(builder_.compare(Condition::Gt, rest[range_.extent], constant(size_)),
                      probability);
      function_.addEdge(builder_.region(), loop, arguments);
      function_.addEdge(builder_.region(), last, arguments);
    };

    builder_.appendTo(before);
    repeatIfLong(inputs_, kLongProbability);
    builder_.appendTo(loop);
    const Inputs rest = emitFullChunk(inLoop);
    builder_.emit({.op = Op::Safepoint});
    repeatIfLong(rest, kRepeatProbability);
    inputs_ = inLast;
  }

  /// Returns what is left to do.
  Inputs emitFullChunk(const Inputs& whole) {
    const NodeId isBackward = range_.copies ? builder_.compare(Condition::Gt, whole[range_.start],
                                                               whole[RangeAccess::kSourceStart])
                                            : builder_.constant(Type::Bool, 0);
    Inputs chunk = whole;
    Inputs rest = whole;
    chunk[range_.extent] = constant(size_);
    rest[range_.extent] = builder_.binary(Op::Sub, whole[range_.extent], size_);
    const NodeId skipped = builder_.select(isBackward, rest[range_.extent], constant(0));
    const NodeId advance = builder_.select(isBackward, constant(0), constant(size_));
    for (const size_t at : changing()) {
      if (at == range_.extent) continue;
      chunk[at] = builder_.binary(Op::Add, whole[at], skipped);
      rest[at] = builder_.binary(Op::Add, whole[at], advance);
    }
    builder_.emit({.op = function_[site_].op, .storage = function_[site_].storage}, chunk);
    return rest;
  }

  NodeId constant(int64_t value) { return builder_.constant(Type::I32, value); }

  Function& function_;
  Builder builder_;
  NodeId site_;
  RangeAccess range_;
  Inputs inputs_;
  int64_t size_;
};

}  // namespace

void splitIntoChunks(const Module& module, Function& function) {
  const auto isWhole = [](const Node& node) { return isFillOrCopy(node.op); };
  for (const NodeId site : findSitesBackwards(function, isWhole)) {
    ChunkSplitter(module.model(), function, site).run();
  }
}

}  // namespace weir
