#include "ir/analysis/verifier.h"

#include <string>

#include <fmt/core.h>

#include "ir/analysis/cfg.h"
#include "ir/analysis/node_shapes.h"
#include "ir/graph/gc_model.h"
#include "ir/graph/signature.h"
#include "ir/name_table.h"

namespace weir {
namespace {

class Verifier {
 public:
  Verifier(const Module& module, const Function& function)
      : module_(module), function_(function), facts_(function.nodeCount()) {}

  /// The first problem, or an empty string.
  std::string run() {
    if (function_[Function::kEntry].isRemoved()) return "the entry has no terminator";
    if (!function_[Function::kEntry].predecessors.empty()) return "the entry has a predecessor";
    for (const RegionId region : function_.regionIds()) {
      if (!function_[region].isRemoved() && !checkStructure(region)) return problem_;
    }
    const Cfg cfg(function_);
    for (const RegionId region : function_.regionIds()) {
      if (!function_[region].isRemoved() && !cfg.isReachable(region)) {
        fail(region, "is unreachable");
        return problem_;
      }
    }
    for (const RegionId region : cfg.order()) {
      if (!checkValues(cfg, region)) break;
    }
    return problem_;
  }

 private:
  enum class Progress : uint8_t { Unseen, Open, Done };
  struct Facts {
    Progress progress = Progress::Unseen;
    RegionId availableIn = RegionId::None;  // The deepest region among its pinned inputs.
  };

  bool fail(RegionId region, std::string_view message) {
    problem_ = fmt::format("region r{} ({}) {}", indexOf(region),
                           function_.nameOf(function_[region].name), message);
    return false;
  }
  bool fail(NodeId id, std::string_view message) {
    problem_ = fmt::format("node n{} ({}, line {}): {}", indexOf(id), infoOf(function_[id].op).name,
                           function_[id].line, message);
    return false;
  }

  bool checkEdges(RegionId id, bool outgoing) {
    const auto listOf = [&](RegionId region, bool successors) -> llvm::ArrayRef<Edge> {
      return successors ? function_[region].successors : function_[region].predecessors;
    };
    uint32_t index = 0;
    for (const Edge edge : listOf(id, outgoing)) {
      const llvm::ArrayRef<Edge> far = listOf(edge.region, !outgoing);
      if (function_[edge.region].isRemoved())
        return fail(id, "has an edge to an unfinished region");
      if (edge.index >= far.size() || far[edge.index].region != id ||
          far[edge.index].index != index++) {
        return fail(id, "has an edge whose ends disagree");
      }
    }
    return true;
  }

  bool checkStructure(RegionId id) {
    const Region& region = function_[id];
    if (!checkEdges(id, true) || !checkEdges(id, false)) return false;
    for (const NodeId phi : region.phis) {
      const Node& node = function_[phi];
      if (node.op != (id == Function::kEntry ? Op::Param : Op::Phi) || node.control != id ||
          node.inputCount != region.predecessors.size() || !kValueTypes.contains(node.type)) {
        return fail(phi, "does not fit its region as a phi");
      }
    }
    NodeId previous = NodeId::None;
    for (const NodeId current : function_.chain(id)) {
      const Node& node = function_[current];
      if (!isPinned(node.op) || node.op == Op::Phi || node.op == Op::Param) {
        return fail(current, "does not belong in an effect chain");
      }
      if (node.control != id) return fail(current, "has a wrong control edge");
      if (node.effect != previous) return fail(current, "has a wrong effect edge");
      if (isTerminator(node.op) != (current == region.last)) {
        return fail(id, "must have one terminator, at its end");
      }
      previous = current;
    }
    if (previous != region.last || !hasRightEdgeCount(function_, id)) {
      return fail(id, "has edges that do not match its terminator");
    }
    return true;
  }

  bool checkValues(const Cfg& cfg, RegionId region) {
    for (const NodeId phi : function_[region].phis) facts_[phi] = {Progress::Done, region};
    for (const NodeId id : function_.chain(region)) {
      for (const NodeId input : function_.inputs(id)) {
        if (!checkUse(cfg, id, input, region)) return false;
      }
      if (!checkNode(id)) return false;
      facts_[id] = {Progress::Done, region};
    }
    for (const Edge edge : function_[region].successors) {
      for (const NodeId phi : function_[edge.region].phis) {
        const NodeId input = function_.inputs(phi)[edge.index];
        if (!checkUse(cfg, phi, input, region)) return false;
        if (function_[input].type != function_[phi].type) {
          return fail(phi, "has an input of another type");
        }
      }
    }
    return true;
  }

  // Pinned nodes are marked in dominance order, so an unmarked one is used before it is defined.
  bool checkUse(const Cfg& cfg, NodeId user, NodeId root, RegionId region) {
    llvm::SmallVector<NodeId, 16> stack{root};
    while (!stack.empty()) {
      const NodeId id = stack.back();
      if (!facts_.covers(id)) return fail(user, "uses a node of another function");
      const Node& node = function_[id];
      Facts& facts = facts_[id];
      if (node.op == Op::Dead || node.op == Op::Forward) return fail(user, "uses a deleted node");
      if (facts.progress == Progress::Unseen && !isPinned(node.op)) {
        facts = {Progress::Open, Function::kEntry};
        for (const NodeId input : function_.inputs(id)) {
          if (facts_.covers(input) && facts_[input].progress == Progress::Open) {
            return fail(id, "depends on itself");
          }
          stack.push_back(input);
        }
        continue;
      }
      if (facts.progress == Progress::Open && !finishPure(cfg, id)) return false;
      if (facts.progress == Progress::Unseen || !cfg.dominates(facts.availableIn, region)) {
        return fail(user, fmt::format("uses n{}, which does not dominate it", indexOf(id)));
      }
      stack.pop_back();
    }
    return true;
  }

  bool finishPure(const Cfg& cfg, NodeId id) {
    Facts& facts = facts_[id];
    for (const NodeId input : function_.inputs(id)) {
      const RegionId other = facts_[input].availableIn;
      if (cfg.rank(other) > cfg.rank(facts.availableIn)) facts.availableIn = other;
    }
    facts.progress = Progress::Done;
    if (function_[id].control != RegionId::None) return fail(id, "is pure but has a control edge");
    return checkNode(id);
  }

  bool namesSomethingKnown(const Node& node) const {
    const auto index = static_cast<uint64_t>(node.immediate);
    switch (infoOf(node.op).subject) {
      case Subject::Struct: return index < module_.structs().size();
      case Subject::Field:
        return index < module_.fieldCount() && module_[node.field()].type == node.storage;
      case Subject::Callee: return index < module_.functions().size();
      case Subject::Symbol: return index < module_.symbols().size();
      case Subject::Entry: return index < module_.model().entries.size();
      case Subject::Mask: return index != 0 && index <= kAllStateBits;
      default: return node.op != Op::Barrier || index < module_.model().barriers.size();
    }
  }

  bool checkNode(NodeId id) {
    const Node& node = function_[id];
    if (!namesSomethingKnown(node)) return fail(id, "names something that does not exist");
    if (function_.stage > lastStageOf(node)) {
      return fail(id,
                  fmt::format("cannot remain at stage {}", nameIn(kStageNames, function_.stage)));
    }
    llvm::SmallVector<Type, 8> types;
    for (const NodeId input : function_.inputs(id)) types.push_back(function_[input].type);
    const Signature signature(module_, function_, node);
    if (const auto error = signature.check(types)) return fail(id, error->message);
    if (node.type != signature.resultType(signature.genericType(types))) {
      return fail(id, "has the wrong result type");
    }
    if (const std::string_view problem = shapeProblemOf(module_, function_, id); !problem.empty())
      return fail(id, problem);
    return true;
  }

  const Module& module_;
  const Function& function_;
  IdVector<NodeId, Facts> facts_;
  std::string problem_;
};

}  // namespace

Stage lastStageOf(const Node& node) {
  switch (node.op) {
    case Op::Fill:
    case Op::Copy: return Stage::Source;
    case Op::New:
    case Op::NewArray:
    case Op::Safepoint: return Stage::Polled;
    case Op::FillChunk:
    case Op::CopyChunk:
    case Op::Length:
    case Op::TagOf:
    case Op::LoadGlobal:
    case Op::StoreGlobal:
    case Op::Caught:
    case Op::Switch:
    case Op::Barrier:
    case Op::Init:
    case Op::InitArray: return Stage::Barriers;
    default:
      return isAccess(node.op) || node.isChecked() || isComposite(node) ? Stage::Barriers
                                                                        : Stage::Expanded;
  }
}

absl::Status verify(const Module& module, const Function& function) {
  const std::string problem = Verifier(module, function).run();
  if (problem.empty()) return absl::OkStatus();
  return absl::InternalError(fmt::format("@{}: {}", function.name(), problem));
}

}  // namespace weir
