// The sorted cases are cut into clusters: one case, or a run dense enough for a jump table. A
// binary search finds the cluster, and each of its tests halves the probability that is left, so a
// likely case is near the root. A case that is likelier than all the others together is tested
// first.
#include "passes/expand/lower_switch.h"

#include <algorithm>
#include <vector>

#include <llvm/ADT/STLExtras.h>

#include "ir/graph/multiway.h"

namespace weir {
namespace {

constexpr size_t kFewestTableCases = 4;
constexpr uint64_t kMostEntriesPerCase = 4;
constexpr double kDominant = 0.5;
// Keeps the search balanced among cases that are said never to happen.
constexpr double kLeastProbability = 1e-9;

class SwitchLowering {
 public:
  SwitchLowering(Builder& builder, NodeId id)
      : builder_(builder),
        function_(builder.function()),
        head_(function_[id].control),
        frequency_(function_[head_].frequency),
        isStated_(function_[id].hasStatedProbability()) {
    const Multiway multiway(function_, id);
    value_ = function_.resolve(multiway.value);
    for (uint32_t i = 0; i < function_[head_].successors.size(); ++i) {
      const int64_t value =
          i < multiway.cases.size() ? function_[function_.resolve(multiway.cases[i])].immediate : 0;
      cases_.push_back(
          {value,
           std::max(function_.edgeProbability(head_, i), kLeastProbability),
           {function_[head_].successors[i].region, function_.edgeArguments(head_, i)}});
    }
    builder_.setLine(function_[id].line);
    for (auto i = static_cast<uint32_t>(cases_.size()); i-- > 0;) function_.removeEdge(head_, i);
    function_.remove(id);
  }

  void run() {
    const Case otherwise = std::move(cases_.back());
    cases_.pop_back();
    // Many edges may lead to the default, so its arguments are passed once.
    fallback_ = otherwise.target;
    if (cases_.empty()) {
      builder_.appendTo(head_);
      return builder_.jump(fallback_.region, fallback_.arguments);
    }
    if (!fallback_.arguments.empty()) {
      fallback_ = {addRegion(otherwise.probability), {}};
      builder_.appendTo(fallback_.region);
      builder_.jump(otherwise.target.region, otherwise.target.arguments);
    }
    const RegionId root = testDominantCase();
    std::ranges::sort(cases_, {}, &Case::value);
    findClusters();
    missProbability_ = otherwise.probability / static_cast<double>(clusters_.size());
    search(root);
  }

 private:
  struct Target {
    RegionId region = RegionId::None;
    llvm::SmallVector<NodeId, 8> arguments;
  };
  struct Case {
    int64_t value;
    double probability;
    Target target;
  };
  struct Cluster {
    llvm::ArrayRef<Case> cases;
    double probabilityBefore;  // Of all the cases below it.
    double probability;
  };

  RegionId addRegion(double probability) {
    const RegionId region =
        function_.addRegion(NameId::None, frequency_ * static_cast<float>(probability));
    function_[region].version = function_[head_].version;
    return region;
  }

  NodeId constant(int64_t value) { return builder_.constant(function_[value_].type, value); }

  void branch(RegionId from, NodeId condition, double probability, const Target& ifTrue,
              const Target& ifFalse) {
    builder_.appendTo(from);
    builder_.branch(condition);
    function_[function_[from].last].setProbability(probability, isStated_);
    function_.addEdge(from, ifTrue.region, ifTrue.arguments);
    function_.addEdge(from, ifFalse.region, ifFalse.arguments);
  }

  RegionId testDominantCase() {
    const auto likeliest = std::ranges::max_element(cases_, {}, &Case::probability);
    if (cases_.size() == 1 || likeliest->probability <= kDominant) return head_;
    const RegionId rest = addRegion(std::max(1 - likeliest->probability, kLeastProbability));
    branch(head_, builder_.compare(Condition::Eq, value_, constant(likeliest->value)),
           likeliest->probability, likeliest->target, {rest, {}});
    cases_.erase(likeliest);
    return rest;
  }

  static uint64_t distance(const Case& low, const Case& high) {
    return static_cast<uint64_t>(high.value) - static_cast<uint64_t>(low.value);
  }

  void findClusters() {
    double before = 0;
    for (llvm::ArrayRef<Case> rest = cases_; !rest.empty();) {
      size_t count = 1;
      while (count < rest.size() &&
             distance(rest[0], rest[count]) < kMostEntriesPerCase * (count + 1))
        ++count;
      if (count < kFewestTableCases) count = 1;
      double probability = 0;
      for (const Case& each : rest.take_front(count)) probability += each.probability;
      clusters_.push_back({rest.take_front(count), before, probability});
      before += probability;
      rest = rest.drop_front(count);
    }
  }

  double probabilityOf(llvm::ArrayRef<Cluster> clusters) const {
    const double hits = clusters.back().probabilityBefore - clusters.front().probabilityBefore +
                        clusters.back().probability;
    return hits + (missProbability_ * static_cast<double>(clusters.size()));
  }

  void search(RegionId root) {
    llvm::SmallVector<std::pair<RegionId, llvm::ArrayRef<Cluster>>, 16> pending{{root, clusters_}};
    while (!pending.empty()) {
      const auto [region, clusters] = pending.pop_back_val();
      if (clusters.size() == 1) {
        testCluster(region, clusters[0]);
        continue;
      }
      const double total = probabilityOf(clusters);
      const auto isInLowerHalf = [&, all = clusters](const Cluster& last) {
        return 2 * probabilityOf({all.begin(), &last + 1}) < total;
      };
      const auto count = static_cast<size_t>(std::ranges::partition_point(clusters, isInLowerHalf) -
                                             clusters.begin());
      const auto lower = clusters.take_front(std::clamp<size_t>(count + 1, 1, clusters.size() - 1));
      const auto upper = clusters.drop_front(lower.size());
      const RegionId below = addRegion(probabilityOf(lower));
      const RegionId above = addRegion(probabilityOf(upper));
      branch(region, builder_.compare(Condition::Lt, value_, constant(upper[0].cases[0].value)),
             std::min(1.0, probabilityOf(lower) / total), {below, {}}, {above, {}});
      pending.append({{above, upper}, {below, lower}});
    }
  }

  void testCluster(RegionId region, const Cluster& cluster) {
    const Case& first = cluster.cases.front();
    const double hits = cluster.probability / (cluster.probability + missProbability_);
    if (cluster.cases.size() == 1) {
      return branch(region, builder_.compare(Condition::Eq, value_, constant(first.value)), hits,
                    first.target, fallback_);
    }
    const auto last = static_cast<int64_t>(distance(first, cluster.cases.back()));
    NodeId index = builder_.binary(Op::Sub, value_, first.value);
    const RegionId table = addRegion(cluster.probability);
    branch(region, builder_.compare(Condition::Ule, index, constant(last)), hits, {table, {}},
           fallback_);
    if (function_[index].type == Type::I64) index = builder_.unary(Op::Trunc, Type::I32, index);

    llvm::SmallVector<NodeId, 32> inputs{index};
    for (const Case& each : cluster.cases) {
      while (function_[table].successors.size() < distance(first, each))
        addEntry(table, fallback_, 0, inputs);
      addEntry(table, each.target, each.probability / cluster.probability, inputs);
    }
    builder_.appendTo(table);
    builder_.emit(
        {.op = Op::JumpTable, .variant = isStated_ ? Node::kStatedProbability : uint8_t{0}},
        inputs);
  }

  void addEntry(RegionId table, const Target& target, double probability,
                llvm::SmallVectorImpl<NodeId>& inputs) {
    function_.addEdge(table, target.region, target.arguments);
    if (isStated_)
      inputs.push_back(builder_.constant(Type::F64, std::bit_cast<int64_t>(probability)));
  }

  Builder& builder_;
  Function& function_;
  RegionId head_;
  float frequency_;
  bool isStated_;
  NodeId value_;
  std::vector<Case> cases_;
  std::vector<Cluster> clusters_;
  Target fallback_;
  double missProbability_ = 0;  // The default's share for each cluster.
};

}  // namespace

void lowerSwitch(Builder& builder, NodeId id) { SwitchLowering(builder, id).run(); }

}  // namespace weir
