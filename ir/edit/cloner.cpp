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

NodeId Cloner::copyPure(NodeId id) {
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
  const Node& original = source_[id];
  llvm::SmallVector<NodeId, 8> inputs;
  inputs.resize_for_overwrite(std::max(original.inputCount, Node::kInlineInputs));
  if (schedule_ != nullptr && original.inputCount <= Node::kInlineInputs) {
    for (size_t i = 0; i < Node::kInlineInputs; ++i) inputs[i] = valueOf(original.in[i]);
  } else {
    for (size_t i = 0; i < original.inputCount; ++i) inputs[i] = valueOf(source_.inputs(id)[i]);
  }
  const llvm::ArrayRef<NodeId> copies(inputs.data(), original.inputCount);
  if (schedule_ != nullptr || original.name == NameId::None) {
    values_[id] = builder_.emit(original, copies);
  } else {
    Node named = original;
    named.name = copyName(original.name);
    values_[id] = builder_.emit(named, copies);
  }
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
