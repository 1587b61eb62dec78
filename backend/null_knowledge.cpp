#include "backend/null_knowledge.h"

#include <llvm/ADT/STLExtras.h>

namespace weir::backend {
namespace {

// One for each version of the code is enough.
constexpr size_t kMostProofs = 4;

}  // namespace

NullKnowledge::NullKnowledge(const Function& function, const Cfg& cfg, const Schedule& schedule)
    : function_(function), cfg_(cfg), places_(function.nodeCount()), proofs_(function.nodeCount()) {
  for (const RegionId region : cfg.order()) {
    uint32_t position = 0;
    for (const NodeId id : schedule.nodesIn(region)) {
      const Node& node = function[id];
      places_[id] = {region, ++position};
      if (node.op == Op::CheckNull || node.op == Op::CheckMemory || node.op == Op::LoadRaw ||
          node.op == Op::StoreRaw) {
        learn(function.inputs(id)[0], places_[id]);
      }
    }
    const Node& branch = function[function[region].last];
    const Node& test = function[branch.op == Op::Branch ? branch.in[0] : NodeId::None];
    if (test.op != Op::Cmp || !isReference(function[test.in[0]].type) ||
        !function[test.in[1]].isConstant(0))
      continue;
    const RegionId next =
        function[region].successors[test.condition() == Condition::Ne ? 0 : 1].region;
    if (function[next].predecessors.size() == 1) learn(test.in[0], {next, 0});
  }
}

NodeId NullKnowledge::identityOf(NodeId value) const {
  for (;; value = function_[value].in[0]) {
    const Op op = function_[value].op;
    if (op != Op::Encode && op != Op::Decode && op != Op::AsRef && op != Op::Bitcast) return value;
  }
}

void NullKnowledge::learn(NodeId value, Point point) {
  auto& proofs = proofs_[identityOf(value)];
  const auto covers = [&](Point proof) { return reaches(proof, point); };
  if (proofs.size() < kMostProofs && llvm::none_of(proofs, covers)) proofs.push_back(point);
}

bool NullKnowledge::reaches(Point from, Point to) const {
  return from.region == to.region ? from.position < to.position
                                  : cfg_.dominates(from.region, to.region);
}

bool NullKnowledge::isNonNullAt(NodeId value, NodeId place) const {
  return llvm::any_of(proofs_[identityOf(value)],
                      [&](Point proof) { return reaches(proof, places_[place]); });
}

}  // namespace weir::backend
