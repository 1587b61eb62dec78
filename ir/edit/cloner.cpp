#include "ir/edit/cloner.h"

#include <llvm/ADT/STLExtras.h>

namespace weir {

Cloner::Cloner(const Function& source, Builder& builder)
    : source_(source),
      builder_(builder),
      values_(source.nodeCount()),
      regions_(source.regionCount()) {}

Cloner::Cloner(const Schedule& schedule, Builder& builder) : Cloner(builder.function(), builder) {
  schedule_ = &schedule;
}

NodeId Cloner::valueOf(NodeId id) {
  if (values_[id] != NodeId::None) return values_[id];
  if (schedule_ != nullptr) return id;
  llvm::SmallVector<NodeId, 16> pending{id};
  while (!pending.empty()) {
    const llvm::ArrayRef<NodeId> inputs = source_.inputs(pending.back());
    const auto* missing =
        llvm::find_if(inputs, [this](NodeId input) { return values_[input] == NodeId::None; });
    if (missing != inputs.end()) {
      pending.push_back(*missing);
    } else {
      copyNode(pending.pop_back_val());
    }
  }
  return values_[id];
}

NameId Cloner::copyName(NameId name) {
  if (schedule_ != nullptr || name == NameId::None) return name;
  return builder_.function().addName(source_.nameOf(name));
}

void Cloner::copyNode(NodeId id) {
  Node node = source_[id];
  node.name = copyName(node.name);
  llvm::SmallVector<NodeId, 4> inputs(source_.inputs(id));
  for (NodeId& input : inputs) input = valueOf(input);
  values_[id] = builder_.emit(node, inputs);
}

RegionId Cloner::addCopy(RegionId region, float frequencyScale) {
  Function& target = builder_.function();
  const RegionId copy =
      target.addRegion(copyName(source_[region].name), source_[region].frequency * frequencyScale);
  target[copy].version = source_[region].version;
  for (const NodeId phi : source_[region].phis) {
    values_[phi] = target.addPhi(copy, source_[phi].type);
    target[values_[phi]].name = copyName(source_[phi].name);
  }
  return regions_[region] = copy;
}

void Cloner::copyNodes(RegionId region) {
  if (schedule_ != nullptr) {
    for (const NodeId id : schedule_->nodesIn(region).drop_back()) copyNode(id);
    return;
  }
  for (const NodeId id : source_.chain(region)) {
    if (id != source_[region].last) copyNode(id);
  }
}

llvm::SmallVector<NodeId, 8> Cloner::argumentsOf(RegionId region, uint32_t successor) {
  llvm::SmallVector<NodeId, 8> arguments = source_.edgeArguments(region, successor);
  for (NodeId& argument : arguments) argument = valueOf(argument);
  return arguments;
}

}  // namespace weir
