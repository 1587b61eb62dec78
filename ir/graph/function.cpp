#include "ir/graph/function.h"

#include <algorithm>
#include <utility>

#include <llvm/ADT/STLExtras.h>

#include "ir/branchless.h"
#include "ir/graph/multiway.h"

namespace weir {

Function::Function(std::string name, std::vector<Type> parameterTypes, Type resultType)
    : name_(std::move(name)),
      parameterTypes_(std::move(parameterTypes)),
      resultType_(resultType),
      nodes_(1),
      regions_(2),
      names_(1, '\0') {
  for (const Type type : parameterTypes_) nodes_[addPhi(kEntry, type)].op = Op::Param;
}

void Function::reserve(size_t nodes, size_t regions) {
  nodes_.reserve(nodes);
  regions_.reserve(regions);
}

// A node with pooled inputs keeps their offset in in[0] and their capacity in in[1].
void Function::setInputs(NodeId id, llvm::ArrayRef<NodeId> values) {
  Node& node = nodes_[id];
  node.inputCount = static_cast<uint32_t>(values.size());
  node.in = {};
  if (values.size() <= Node::kInlineInputs) {
    for (size_t i = 0; i < values.size(); ++i) node.in[i] = values[i];
    return;
  }
  node.in[0] = static_cast<NodeId>(pool_.size());
  node.in[1] = static_cast<NodeId>(values.size());
  pool_.insert(pool_.end(), values.begin(), values.end());
}

void Function::appendInput(NodeId id, NodeId value) {
  Node& node = nodes_[id];
  const uint32_t count = node.inputCount;
  if (count < Node::kInlineInputs) {
    node.in[node.inputCount++] = value;
    return;
  }
  if (count == Node::kInlineInputs || count == indexOf(node.in[1])) {
    llvm::SmallVector<NodeId, 8> grown(inputs(id));
    grown.resize(size_t{count} * 2);
    setInputs(id, grown);
  }
  node.inputCount = count + 1;
  pool_[indexOf(node.in[0]) + count] = value;
}

void Function::removeInputBySwap(NodeId id, uint32_t index) {
  const llvm::MutableArrayRef<NodeId> values = inputs(id);
  values[index] = values.back();
  values.back() = NodeId::None;
  if (--nodes_[id].inputCount == Node::kInlineInputs) {
    nodes_[id].in = {values[0], values[1], values[2]};
  }
}

void Function::unlink(NodeId id) {
  Node& node = nodes_[id];
  Region& owner = regions_[node.control];
  (node.effect == NodeId::None ? owner.first : nodes_[node.effect].next) = node.next;
  (node.next == NodeId::None ? owner.last : nodes_[node.next].effect) = node.effect;
  node.control = RegionId::None;
  node.effect = node.next = NodeId::None;
}

void Function::remove(NodeId id) {
  if (nodes_[id].control != RegionId::None && nodes_[id].op != Op::Phi) unlink(id);
  nodes_[id] = Node{};
}

void Function::replace(NodeId id, NodeId replacement) {
  replacement = resolve(replacement);
  Node& survivor = nodes_[replacement];
  if (survivor.name == NameId::None && !isUbiquitous(survivor.op)) survivor.name = nodes_[id].name;
  remove(id);
  Node& node = nodes_[id];
  node.op = Op::Forward;
  node.type = survivor.type;
  node.inputCount = 1;
  node.in[0] = replacement;
  replaced_.push_back(id);
  hasForwarding_ = true;
}

void Function::rewriteForwardedInputs() {
  hasForwarding_ = false;
  IdVector<NodeId, NodeId> targets(nodeCount());
  for (const NodeId id : nodeIds()) targets[id] = id;
  // A replacement is only ever replaced later, so each takes one step.
  for (const NodeId id : llvm::reverse(replaced_)) {
    if (nodes_[id].op == Op::Forward) targets[id] = targets[nodes_[id].in[0]];
  }
  for (const NodeId id : nodeIds())
    forEachPaddedInput(id, [&](NodeId& input) { input = targets[input]; });
}

void Function::compact() {
  resolveForwarding();
  IdVector<NodeId, NodeId> moved(nodeCount());
  PlainVector<NodeId> kept;
  kept.reserve(nodeCount());
  for (const NodeId id : nodeIds()) {
    const bool stays = allOf(nodes_[id].op != Op::Dead, nodes_[id].op != Op::Forward);
    kept.pushIf(stays, id);
    moved[id] = choose(stays, static_cast<NodeId>(kept.size()), NodeId::None);
  }
  values_ = {};
  replaced_ = {};
  NodeArray nodes;
  nodes.reserve(kept.size() + 1);
  nodes.add();
  for (const NodeId id : kept) nodes.add(nodes_[id]);
  nodes_ = std::move(nodes);

  const auto follow = [&](NodeId& id) { id = moved[id]; };
  for (const NodeId id : nodeIds()) {
    forEachPaddedInput(id, follow);
    follow(nodes_[id].effect);
    follow(nodes_[id].next);
  }
  for (Region& region : regions_) {
    follow(region.first);
    follow(region.last);
    llvm::for_each(region.phis, follow);
  }
}

void Function::discardBody() {
  nodes_ = {};
  regions_ = {};
  pool_ = std::vector<NodeId>();
  replaced_ = {};
  values_ = {};
  std::string().swap(names_);
}

RegionId Function::addRegion(NameId name, float frequency) {
  const RegionId id = regions_.add();
  regions_[id].name = name;
  regions_[id].frequency = frequency;
  return id;
}

RegionId Function::addRegionLike(RegionId model) {
  const RegionId id = addRegion(regions_[model].name, regions_[model].frequency);
  regions_[id].version = regions_[model].version;
  return id;
}

NodeId Function::addPhi(RegionId region, Type type) {
  const NodeId phi = nodes_.add(Node{.op = Op::Phi, .type = type, .control = region});
  regions_[region].phis.push_back(phi);
  const size_t count = regions_[region].predecessors.size();
  if (count != 0) setInputs(phi, llvm::SmallVector<NodeId, 8>(count));
  return phi;
}

Edge Function::attachPredecessor(RegionId to, Edge from, llvm::ArrayRef<NodeId> arguments) {
  Region& target = regions_[to];
  assert(arguments.size() == target.phis.size());
  for (size_t i = 0; i < arguments.size(); ++i) appendInput(target.phis[i], arguments[i]);
  target.predecessors.push_back(from);
  return {to, static_cast<uint32_t>(target.predecessors.size() - 1)};
}

void Function::detachPredecessor(Edge target) {
  Region& region = regions_[target.region];
  for (const NodeId phi : region.phis) {
    if (nodes_[phi].op == Op::Phi) removeInputBySwap(phi, target.index);
  }
  const Edge moved = region.predecessors.pop_back_val();
  if (target.index == region.predecessors.size()) return;
  region.predecessors[target.index] = moved;
  regions_[moved.region].successors[moved.index].index = target.index;
}

void Function::addEdge(RegionId from, RegionId to, llvm::ArrayRef<NodeId> arguments) {
  auto& successors = regions_[from].successors;
  const Edge source{from, static_cast<uint32_t>(successors.size())};
  successors.push_back(attachPredecessor(to, source, arguments));
}

void Function::redirectEdge(RegionId from, uint32_t successor, RegionId to,
                            llvm::ArrayRef<NodeId> arguments) {
  detachPredecessor(regions_[from].successors[successor]);
  regions_[from].successors[successor] = attachPredecessor(to, {from, successor}, arguments);
}

void Function::removeEdge(RegionId from, uint32_t successor) {
  auto& successors = regions_[from].successors;
  detachPredecessor(successors[successor]);
  successors.erase(successors.begin() + successor);
  for (uint32_t i = successor; i < successors.size(); ++i) {
    regions_[successors[i].region].predecessors[successors[i].index].index = i;
  }
}

void Function::swapSuccessors(RegionId region) {
  auto& successors = regions_[region].successors;
  std::swap(successors[0], successors[1]);
  for (const Edge edge : successors) regions_[edge.region].predecessors[edge.index].index ^= 1U;
  Node& branch = nodes_[regions_[region].last];
  branch.setProbability(1 - branch.probability(), branch.hasStatedProbability());
}

llvm::SmallVector<NodeId, 8> Function::edgeArguments(RegionId from, uint32_t successor) const {
  const Edge target = regions_[from].successors[successor];
  llvm::SmallVector<NodeId, 8> arguments;
  for (const NodeId phi : regions_[target.region].phis) {
    arguments.push_back(inputs(phi)[target.index]);
  }
  return arguments;
}

double Function::multiwayProbability(RegionId from, uint32_t successor) const {
  const Multiway multiway(*this, regions_[from].last);
  if (multiway.probabilities.empty())
    return 1 / static_cast<double>(regions_[from].successors.size());
  return std::bit_cast<double>(nodes_[resolve(multiway.probabilities[successor])].immediate);
}

RegionId Function::splitEdge(RegionId from, uint32_t successor) {
  const Edge target = regions_[from].successors[successor];
  const RegionId middle = addRegion(NameId::None, edgeFrequency(from, successor));
  link(addNode({.op = Op::Jump, .line = nodes_[regions_[from].last].line}), middle);
  regions_[middle].version = regions_[from].version;
  regions_[middle].predecessors.push_back({from, successor});
  regions_[middle].successors.push_back(target);
  regions_[from].successors[successor] = {middle, 0};
  regions_[target.region].predecessors[target.index] = {middle, 0};
  return middle;
}

void Function::moveSuccessors(RegionId from, RegionId to) {
  regions_[to].successors = std::move(regions_[from].successors);
  regions_[from].successors.clear();
  for (const Edge edge : regions_[to].successors) {
    regions_[edge.region].predecessors[edge.index].region = to;
  }
}

RegionId Function::splitBefore(NodeId id) {
  const RegionId head = nodes_[id].control;
  const RegionId tail = addRegionLike(head);
  const NodeId previous = std::exchange(nodes_[id].effect, NodeId::None);
  regions_[tail].first = id;
  regions_[tail].last = std::exchange(regions_[head].last, previous);
  (previous == NodeId::None ? regions_[head].first : nodes_[previous].next) = NodeId::None;
  for (const NodeId moved : chain(tail)) nodes_[moved].control = tail;
  moveSuccessors(head, tail);
  return tail;
}

void Function::mergeSuccessorInto(RegionId region) {
  const RegionId successor = regions_[region].successors[0].region;
  remove(regions_[region].last);
  for (const NodeId moved : chain(successor)) link(moved, region);
  moveSuccessors(successor, region);
  regions_[successor] = Region{};
}

void Function::removeRegion(RegionId region) {
  Region& removed = regions_[region];
  while (!removed.successors.empty()) {
    removeEdge(region, static_cast<uint32_t>(removed.successors.size() - 1));
  }
  for (const NodeId id : chain(region)) nodes_[id] = Node{};
  for (const NodeId phi : removed.phis) nodes_[phi] = Node{};
  removed.phis.clear();
  removed.first = removed.last = NodeId::None;
}

NameId Function::addName(std::string_view text) {
  if (text.empty()) return NameId::None;
  const auto id = static_cast<NameId>(names_.size());
  names_.append(text);
  names_.push_back('\0');
  return id;
}

}  // namespace weir
