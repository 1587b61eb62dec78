#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include "ir/graph/node.h"
#include "ir/graph/value_table.h"

namespace weir {

/// How far a function has been lowered. Each stage includes the ones before it.
enum class Stage : uint8_t {
  Source,
  Polled,     // Fills and copies are in chunks, and every loop and recursion polls.
  SlowPaths,  // Polls and allocations show their slow paths.
  Barriers,   // Accesses have their barriers.
  Expanded,   // Only what a back end selects remains.
};
inline constexpr std::array<std::string_view, 5> kStageNames = {"source", "polled", "slow_paths",
                                                                "barriers", "expanded"};

/// Which copy of coalesced code a region belongs to.
enum class Version : uint8_t { Shared, Idle, Active, Marking, Forwarding };
inline constexpr std::array<std::string_view, 5> kVersionNames = {"", "idle", "active", "marking",
                                                                  "forwarding"};
constexpr bool isCollecting(Version version) { return version >= Version::Active; }

/// One end of a control edge: the region there, and the edge's position in that region's list.
struct Edge {
  RegionId region;
  uint32_t index;
};

/// A merge of control, with the chain of pinned nodes that follows it.
struct Region {
  llvm::SmallVector<Edge, 2> predecessors;
  llvm::SmallVector<Edge, 2> successors;
  /// One input per predecessor. In the entry region these are the parameters.
  llvm::SmallVector<NodeId, 2> phis;
  NodeId first = NodeId::None;
  NodeId last = NodeId::None;
  /// Runs per call of the function. Edits keep it current once it has been estimated.
  float frequency = 1;
  NameId name = NameId::None;
  Version version = Version::Shared;

  bool isRemoved() const { return last == NodeId::None; }
};

/// The sea of nodes for one function, with the primitive edits that keep its edges consistent.
/// Adding a node or a region invalidates references to others.
class Function {
 public:
  static constexpr RegionId kEntry{1};
  static constexpr size_t kMostParameters = 255;

  Function(std::string name, std::vector<Type> parameterTypes, Type resultType);

  const std::string& name() const { return name_; }
  llvm::ArrayRef<Type> parameterTypes() const { return parameterTypes_; }
  Type resultType() const { return resultType_; }
  NodeId parameter(size_t index) const { return regions_[kEntry].phis[index]; }

  Stage stage = Stage::Source;
  bool noInline = false;
  bool prefersInline = false;
  /// Only its module may call it, so inlining drops it once nothing refers to it.
  bool isPrivate = false;
  /// It keeps its id, but is neither printed nor compiled. Its body only traps.
  bool isDropped = false;
  bool hasFrequencies = false;
  uint32_t line = 0;

  // Nodes.

  Node& operator[](NodeId id) { return nodes_[id]; }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  /// The size of a side table indexed by node.
  uint32_t nodeCount() const { return nodes_.size(); }
  IdRange<NodeId> nodeIds() const { return {1, nodes_.size()}; }
  void reserve(size_t nodes, size_t regions);

  llvm::MutableArrayRef<NodeId> inputs(NodeId id) {
    Node& node = nodes_[id];
    return {node.inputCount <= Node::kInlineInputs ? node.in.data() : &pool_[indexOf(node.in[0])],
            node.inputCount};
  }
  llvm::ArrayRef<NodeId> inputs(NodeId id) const {
    const Node& node = nodes_[id];
    return {node.inputCount <= Node::kInlineInputs ? node.in.data() : &pool_[indexOf(node.in[0])],
            node.inputCount};
  }

  /// Visits the inputs and the None that pads them: a fixed count needs no branch.
  template <typename Visit>
  void forEachPaddedInput(NodeId id, Visit visit) {
    Node& node = nodes_[id];
    if (node.inputCount > Node::kInlineInputs) [[unlikely]] {
      for (NodeId& input : inputs(id)) visit(input);
      return;
    }
    visit(node.in[0]);
    visit(node.in[1]);
    visit(node.in[2]);
  }

  /// Adds a node with its inputs inline, outside any region.
  NodeId addNode(const Node& node) { return nodes_.add(node); }
  /// `values` must not point into this function.
  void setInputs(NodeId id, llvm::ArrayRef<NodeId> values);

  /// The entry of the value table for `key`: see ValueTable::entryFor.
  NodeId& numbered(const Node& key) { return values_.entryFor(key, nodes_); }
  void resetValueNumbers() { values_.reset(nodeCount() / 2); }

  /// Pins a node into a region, before `before` or else at its end.
  void link(NodeId id, RegionId region, NodeId before = NodeId::None) {
    Region& owner = regions_[region];
    Node& node = nodes_[id];
    node.control = region;
    node.next = before;
    node.effect = std::exchange(before == NodeId::None ? owner.last : nodes_[before].effect, id);
    (node.effect == NodeId::None ? owner.first : nodes_[node.effect].next) = id;
  }
  void unlink(NodeId id);
  /// Deletes a node that nothing uses. A phi must also be dropped from its region's list.
  void remove(NodeId id);

  /// Deletes `id` and gives its users `replacement`. There are no use lists: the node forwards to
  /// its replacement until resolveForwarding() rewrites all inputs in one sweep.
  void replace(NodeId id, NodeId replacement);
  NodeId resolve(NodeId id) const {
    while (nodes_[id].op == Op::Forward) id = nodes_[id].in[0];
    return id;
  }
  void resolveForwarding() {
    if (hasForwarding_) rewriteForwardedInputs();
  }

  /// Frees the room of deleted nodes. The others get new ids, in their old order.
  void compact();
  /// Frees the graph. Only the name, the signature and the attributes stay.
  void discardBody();
  bool hasBody() const { return regions_.size() != 0; }

  /// The pinned nodes of a region in effect order. The current one may be removed.
  class Chain {
   public:
    struct Iterator {
      const Function* function;
      NodeId current;
      NodeId following;
      NodeId operator*() const { return current; }
      void operator++() {
        current = following;
        following = (*function)[current].next;
      }
      bool operator==(const Iterator& other) const { return current == other.current; }
    };
    Chain(const Function& function, NodeId first) : function_(function), first_(first) {}
    Iterator begin() const { return {&function_, first_, function_[first_].next}; }
    Iterator end() const { return {&function_, NodeId::None, NodeId::None}; }

   private:
    const Function& function_;
    NodeId first_;
  };
  Chain chain(RegionId region) const { return {*this, regions_[region].first}; }

  // Regions and control edges.

  Region& operator[](RegionId id) { return regions_[id]; }
  const Region& operator[](RegionId id) const { return regions_[id]; }
  uint32_t regionCount() const { return regions_.size(); }
  /// Includes removed regions.
  IdRange<RegionId> regionIds() const { return {1, regions_.size()}; }

  RegionId addRegion(NameId name = NameId::None, float frequency = 1);
  /// Adds an empty region with the name, frequency and version of `model`.
  RegionId addRegionLike(RegionId model);
  /// The phi starts with a None input for each predecessor.
  NodeId addPhi(RegionId region, Type type);

  /// Appends an edge that passes `arguments` to the phis of `to`.
  void addEdge(RegionId from, RegionId to, llvm::ArrayRef<NodeId> arguments = {});
  void redirectEdge(RegionId from, uint32_t successor, RegionId to,
                    llvm::ArrayRef<NodeId> arguments = {});
  void removeEdge(RegionId from, uint32_t successor);
  /// Exchanges the edges of a branch, and their probabilities. The caller negates its condition.
  void swapSuccessors(RegionId region);
  llvm::SmallVector<NodeId, 8> edgeArguments(RegionId from, uint32_t successor) const;
  double edgeProbability(RegionId from, uint32_t successor) const {
    const Node& terminator = nodes_[regions_[from].last];
    if (isMultiway(terminator.op)) [[unlikely]]
      return multiwayProbability(from, successor);
    if (terminator.op != Op::Branch) return 1;
    return successor == 0 ? terminator.probability() : 1 - terminator.probability();
  }
  /// The same as if the edge were one of a branch's two, so that one threshold tells cold edges.
  double edgeLikelihood(RegionId from, uint32_t successor) const {
    const auto edges = static_cast<double>(regions_[from].successors.size());
    return edgeProbability(from, successor) * std::max(1.0, edges / 2);
  }
  float edgeFrequency(RegionId from, uint32_t successor) const {
    return regions_[from].frequency * static_cast<float>(edgeProbability(from, successor));
  }

  /// Puts a region with only a jump on the edge.
  RegionId splitEdge(RegionId from, uint32_t successor);
  /// Moves `id`, what follows it and the outgoing edges into a new region, in time proportional to
  /// what moves. The old region is left without a terminator.
  RegionId splitBefore(NodeId id);
  /// Appends the only successor of `region`, which has no other predecessor and no phis.
  void mergeSuccessorInto(RegionId region);
  /// Deletes a region, its nodes and its outgoing edges.
  void removeRegion(RegionId region);

  // Names, kept only for people to read.

  NameId addName(std::string_view text);
  std::string_view nameOf(NameId id) const { return names_.data() + indexOf(id); }

 private:
  void rewriteForwardedInputs();
  double multiwayProbability(RegionId from, uint32_t successor) const;
  void appendInput(NodeId id, NodeId value);
  void removeInputBySwap(NodeId id, uint32_t index);
  Edge attachPredecessor(RegionId to, Edge from, llvm::ArrayRef<NodeId> arguments);
  void detachPredecessor(Edge target);
  void moveSuccessors(RegionId from, RegionId to);

  std::string name_;
  std::vector<Type> parameterTypes_;
  Type resultType_;
  NodeArray nodes_;
  IdVector<RegionId, Region> regions_;
  std::vector<NodeId> pool_;
  PlainVector<NodeId, 0> replaced_;
  ValueTable values_;
  std::string names_;
  bool hasForwarding_ = false;
};

}  // namespace weir
