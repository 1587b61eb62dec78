// The original loop stays as it is, and a fast loop runs most of its trips before it:
//
//   if (the guards pass)
//     do {                                       // polls here
//       end = min(i + strip, mainLimit)
//       do { body; body; ... } while (i < end)   // no poll, no counter test, nothing settled
//     } while (i < mainLimit)
//   the original loop, from where that stopped
//
// So one copy of the loop serves both as the fallback for a failed guard and for the last few
// trips.
#include "passes/loops/fast_loop.h"

#include <deque>

#include "ir/edit/inliner.h"
#include "ir/edit/ssa_repair.h"
#include "passes/loops/loop_guards.h"

namespace weir {
namespace {

constexpr int64_t kTripsBetweenPolls = 1024;
constexpr double kRepeats = 15.0 / 16;
constexpr double kNeedsAnotherStrip = 0.001;
constexpr float kColdLoop = 0.01F;

// Sizes in nodes, counting what barriers and allocation will add.
constexpr uint32_t kReferenceAccessSize = 4;
constexpr uint32_t kAllocationSize = 32;
constexpr uint32_t kLargestForFourCopies = 16;
constexpr uint32_t kLargestForTwoCopies = 36;
constexpr uint32_t kLargestForOneCopy = 96;

class FastLoops {
 public:
  FastLoops(Function& function, const Cfg& cfg, const Loops& loops)
      : function_(function),
        cfg_(cfg),
        loops_(loops),
        schedule_(function, cfg),
        builder_(function, Folding::Off),
        repair_(function, schedule_) {}

  bool add(const SimpleLoop& loop, const CountedLoop& counted) {
    const Edge entry = loop.entryEdge(function_);
    const float frequency = function_.edgeFrequency(entry.region, entry.index);
    if (frequency < kColdLoop || copiesFor(loop.regions) == 0) return false;

    const auto initial = function_.edgeArguments(entry.region, entry.index);
    const RegionId start = function_.addRegion(NameId::None, frequency);
    const RegionId failed = function_.addRegion(NameId::None, frequency * kColdLoop);
    const uint32_t firstGuard = function_.nodeCount();
    builder_.setLine(function_[function_[counted.continues.region].last].line);
    builder_.appendTo(start);
    LoopGuards guards(builder_, cfg_, loops_, schedule_, loop, counted, failed);
    guards.settleChecksAndLoads();
    const uint32_t copies = std::max(copiesFor(guards.regions(), guards.settled().size()), 1U);
    while (cloners_.size() < copies) cloners_.emplace_back(schedule_, builder_);
    const NodeId mainLimit = guards.requireTrips(copies);

    const RegionId strip = function_.addRegion(NameId::None, frequency);
    for (const NodeId phi : function_[loop.header].phis)
      function_.addPhi(strip, function_[phi].type);
    builder_.jump(strip, initial);
    builder_.appendTo(strip);
    const NodeId stripEnd = buildStripEnd(loop, counted, strip, mainLimit);
    repair_.placeNewNodes(firstGuard, start);

    const Copies body = copyBody(loop, guards, copies);
    builder_.appendTo(strip);
    builder_.jump(body.first, function_[strip].phis);
    closeLoops(loop, counted, body, strip, stripEnd, mainLimit);

    function_.redirectEdge(entry.region, entry.index, start);
    builder_.appendTo(failed);
    builder_.jump(loop.header, initial);
    const float leftOver = frequency * static_cast<float>(copies + 1) / 2;
    const float scale = std::min(1.0F, leftOver / function_[loop.header].frequency);
    for (const RegionId region : loop.regions) function_[region].frequency *= scale;
    return true;
  }

  void finish() {
    repair_.run();
    for (const auto& [copy, value] : settled_) replaceSite(function_, copy, value);
    function_.resolveForwarding();
  }

 private:
  struct Copies {
    RegionId first;  // The header of the first copy.
    RegionId end;    // Follows the last, with a phi for each of the header's.
  };

  uint32_t copiesFor(llvm::ArrayRef<RegionId> regions, size_t settled = 0) const {
    uint32_t size = 0;
    bool checksIndexes = false;
    for (const RegionId region : regions) {
      for (const NodeId id : schedule_.nodesIn(region)) {
        const Node& node = function_[id];
        size +=
            isAccess(node.op) && loadedType(node.storage) == Type::Ref ? kReferenceAccessSize : 1;
        if (hasEffect(node.op, OpInfo::kSafepoint)) size += kAllocationSize;
        checksIndexes |= node.op == Op::CheckBounds && function_[node.in[0]].op != Op::And;
      }
    }
    size -= static_cast<uint32_t>(settled);
    if (size <= kLargestForFourCopies) return 4;
    if (size <= kLargestForTwoCopies) return 2;
    // Beside a large body the poll is nothing, so only checks can repay a copy.
    return size <= kLargestForOneCopy && checksIndexes ? 1 : 0;
  }

  /// The tested value, given a region with a phi for each of the header's.
  NodeId testedIn(const SimpleLoop& loop, const CountedLoop& counted, RegionId region) {
    const auto& phis = function_[loop.header].phis;
    const NodeId counter = function_[region].phis[llvm::find(phis, counted.counter) - phis.begin()];
    return builder_.binary(Op::Add, counter, counted.testedOffset);
  }

  NodeId buildStripEnd(const SimpleLoop& loop, const CountedLoop& counted, RegionId strip,
                       NodeId mainLimit) {
    const NodeId tested = testedIn(loop, counted, strip);
    const NodeId left = counted.step > 0 ? builder_.binary(Op::Sub, mainLimit, tested)
                                         : builder_.binary(Op::Sub, tested, mainLimit);
    const NodeId length =
        builder_.constant(function_[tested].type, kTripsBetweenPolls * std::abs(counted.step));
    return builder_.select(builder_.compare(Condition::Ugt, left, length),
                           builder_.binary(Op::Add, tested, kTripsBetweenPolls * counted.step),
                           mainLimit);
  }

  Copies copyBody(const SimpleLoop& loop, const LoopGuards& guards, uint32_t copies) {
    const float scale = 1 / static_cast<float>(copies);
    for (uint32_t k = 0; k < copies; ++k) {
      Cloner& cloner = cloners_[k];
      for (const RegionId region : guards.regions()) {
        builder_.appendTo(cloner.addCopy(region, scale));
        cloner.copyNodes(region);
        cloner.copyTerminator(region);
        repair_.addCopy(cloner, region);
      }
      for (const auto& [node, value] : guards.settled())
        settled_.emplace_back(cloner.valueOf(node), value);
    }
    const RegionId end =
        function_.addRegionLike(cloners_[0].copyOf(loop.backEdge(function_).region));
    for (const NodeId phi : function_[loop.header].phis) function_.addPhi(end, function_[phi].type);

    for (uint32_t k = 0; k < copies; ++k) {
      const RegionId next = k + 1 < copies ? cloners_[k + 1].copyOf(loop.header) : end;
      for (const RegionId region : guards.regions())
        copyEdges(cloners_[k], loop, region, guards.settledEdge(region), next);
    }
    return {cloners_[0].copyOf(loop.header), end};
  }

  void copyEdges(Cloner& cloner, const SimpleLoop& loop, RegionId region,
                 std::optional<uint32_t> onlyEdge, RegionId next) {
    const RegionId copy = cloner.copyOf(region);
    if (onlyEdge) {
      function_.remove(function_[copy].last);
      builder_.appendTo(copy);
      builder_.emit({.op = Op::Jump});
    }
    for (uint32_t i = 0; i < function_[region].successors.size(); ++i) {
      if (onlyEdge.value_or(i) != i) continue;
      RegionId target = function_[region].successors[i].region;
      if (llvm::is_contained(loop.regions, target))
        target = target == loop.header ? next : cloner.copyOf(target);
      function_.addEdge(copy, target, cloner.argumentsOf(region, i));
    }
  }

  void closeLoops(const SimpleLoop& loop, const CountedLoop& counted, Copies body, RegionId strip,
                  NodeId stripEnd, NodeId mainLimit) {
    const uint32_t firstNode = function_.nodeCount();
    const Condition before = counted.step > 0 ? Condition::Lt : Condition::Gt;
    const auto values = function_[body.end].phis;
    const RegionId stripDone = function_.addRegionLike(strip);
    const NodeId tested = testedIn(loop, counted, body.end);

    builder_.appendTo(body.end);
    builder_.branch(builder_.compare(before, tested, stripEnd), kRepeats);
    function_[function_[body.end].last].variant |= Node::kBounded | Node::kLeavesLoop;
    function_.addEdge(body.end, body.first, values);
    function_.addEdge(body.end, stripDone);

    builder_.appendTo(stripDone);
    builder_.branch(builder_.compare(before, tested, mainLimit), kNeedsAnotherStrip);
    function_.addEdge(stripDone, strip, values);
    function_.addEdge(stripDone, loop.header, values);
    repair_.placeNewNodes(firstNode, body.end);
  }

  Function& function_;
  const Cfg& cfg_;
  const Loops& loops_;
  Schedule schedule_;
  Builder builder_;
  SsaRepair repair_;
  std::deque<Cloner> cloners_;  // One for each copy, shared by all loops.
  std::vector<std::pair<NodeId, NodeId>> settled_;
};

}  // namespace

bool addFastLoops(Function& function, const Cfg& cfg, const Loops& loops,
                  llvm::ArrayRef<std::pair<const SimpleLoop*, CountedLoop>> candidates) {
  if (candidates.empty()) return false;
  FastLoops fastLoops(function, cfg, loops);
  bool changed = false;
  // Last first: a copy of one loop may add an edge to the header of the next.
  for (const auto& [loop, counted] : llvm::reverse(candidates))
    changed |= fastLoops.add(*loop, counted);
  if (changed) fastLoops.finish();
  return changed;
}

}  // namespace weir
