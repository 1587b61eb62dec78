// Versioned loops pass a value back and forth between their headers, so looking at one phi at a
// time is not enough. Tarjan's algorithm gives the cycles of phis, each after those it depends on.
#include "passes/simplify/remove_redundant_phis.h"

#include <algorithm>

#include <llvm/ADT/STLExtras.h>

namespace weir {
namespace {

class PhiCycles {
 public:
  explicit PhiCycles(Function& function) : function_(function), lowLink_(function.nodeCount()) {}

  bool run() {
    PlainVector<RegionId> merges;
    for (const RegionId region : function_.regionIds())
      merges.pushIf(!function_[region].phis.empty(), region);
    for (const RegionId region : merges) {
      for (const NodeId phi : function_[region].phis) {
        if (isUnvisitedPhi(phi)) search(phi);
      }
    }
    if (!changed_) return false;
    for (const RegionId region : merges) {
      llvm::erase_if(function_[region].phis,
                     [this](NodeId phi) { return function_[phi].op == Op::Forward; });
    }
    return true;
  }

 private:
  static constexpr uint32_t kFinished = UINT32_MAX;
  struct Visit {
    NodeId phi;
    uint32_t position;  // In open_, from 1.
    uint32_t nextInput;
  };

  bool isUnvisitedPhi(NodeId id) const {
    return allOf(function_[id].op == Op::Phi, lowLink_[id] == 0);
  }
  bool isOpen(NodeId id) const { return allOf(lowLink_[id] != 0, lowLink_[id] != kFinished); }

  void enter(NodeId phi) {
    open_.push_back(phi);
    lowLink_[phi] = static_cast<uint32_t>(open_.size());
    visits_.push_back({phi, lowLink_[phi], 0});
  }

  void search(NodeId root) {
    enter(root);
    while (!visits_.empty()) {
      Visit& visit = visits_.back();
      if (visit.nextInput == function_[visit.phi].inputCount) {
        if (lowLink_[visit.phi] == visit.position) finishCycle(visit.position - 1);
        visits_.pop();
        continue;
      }
      const NodeId input = function_.resolve(function_.inputs(visit.phi)[visit.nextInput]);
      if (isUnvisitedPhi(input)) {
        enter(input);
        continue;
      }
      lowLink_[visit.phi] =
          std::min(lowLink_[visit.phi], choose(isOpen(input), lowLink_[input], kFinished));
      ++visit.nextInput;
    }
  }

  void finishCycle(size_t first) {
    const auto cycle = llvm::ArrayRef(open_).drop_front(first);
    const bool replaced = replaceIfOneSource(cycle, [this](NodeId id) { return isOpen(id); });
    // A cycle with several sources may still hold inner loops that leave the value alone.
    for (const NodeId phi : cycle) {
      if (!replaced && cycle.size() > 1) {
        replaceIfOneSource(phi, [phi](NodeId id) { return id == phi; });
      }
      lowLink_[phi] = kFinished;
    }
    open_.truncate(first);
  }

  template <typename IsMember>
  bool replaceIfOneSource(llvm::ArrayRef<NodeId> phis, IsMember isMember) {
    NodeId source = NodeId::None;
    for (const NodeId phi : phis) {
      for (const NodeId raw : function_.inputs(phi)) {
        const NodeId input = function_.resolve(raw);
        if (input == source || isMember(input)) continue;
        if (source != NodeId::None) return false;
        source = input;
      }
    }
    for (const NodeId phi : phis) function_.replace(phi, source);
    return changed_ = true;
  }

  Function& function_;
  IdVector<NodeId, uint32_t> lowLink_;
  llvm::SmallVector<NodeId, 16> open_;
  PlainVector<Visit, 256> visits_;
  bool changed_ = false;
};

}  // namespace

bool removeRedundantPhis(Function& function) { return PhiCycles(function).run(); }

}  // namespace weir
