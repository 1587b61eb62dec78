// p = new P; l = call f(); store P.left p, l   =>   l = call f(); p = new P; store P.left p, l
//
// Until its first use nothing can tell that the object exists, but for a heap that is full. With no
// safepoint left before them, its first stores need no barrier, and their fields no zeroing.
#include "passes/simplify/delay_allocations.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

#include "ir/analysis/cfg.h"

namespace weir {
namespace {

/// Whether a safepoint or a branch comes between the allocation and its first use.
bool isEarly(const Function& function, NodeId object) {
  constexpr int kFarthest = 16;
  NodeId id = function[object].next;
  for (int passed = 0; passed < kFarthest; ++passed, id = function[id].next) {
    if (llvm::is_contained(function.inputs(id), object)) return false;
    if (hasEffect(function[id].op, OpInfo::kSafepoint) || isTerminator(function[id].op)) break;
  }
  return true;
}

class Delayer {
 public:
  Delayer(Function& function, llvm::ArrayRef<NodeId> objects)
      : function_(function), cfg_(function), objects_(objects) {
    for (const NodeId object : objects) targets_[object] = RegionId::None;
  }

  void run() {
    findTargets();
    IdVector<RegionId, uint32_t> headersUpTo(function_.regionCount());
    uint32_t headers = 0;
    for (const RegionId region : cfg_.order())
      headersUpTo[region] = headers += cfg_.isLoopHeader(region) ? 1 : 0;

    // A cycle through the target that misses the old place has its header ranked between the two.
    llvm::SmallVector<RegionId, 8> regions;
    for (const NodeId object : objects_) {
      const RegionId target = targets_.lookup(object);
      if (target == RegionId::None ||
          headersUpTo[target] != headersUpTo[function_[object].control]) {
        targets_.erase(object);
        continue;
      }
      function_.unlink(object);
      function_.link(object, target, function_[target].last);
      regions.push_back(target);
    }
    llvm::sort(regions);
    regions.erase(llvm::unique(regions), regions.end());
    for (const RegionId region : regions) raiseAboveUsers(region);
  }

 private:
  void findTargets() {
    for (const NodeId id : function_.nodeIds()) {
      const Node& user = function_[id];
      for (const auto [index, input] : llvm::enumerate(function_.inputs(id))) {
        const auto found = function_[input].op == Op::New ? targets_.find(input) : targets_.end();
        if (found == targets_.end()) continue;
        if (!isPinned(user.op)) {  // Where it runs is not known yet.
          targets_.erase(found);
          continue;
        }
        const RegionId region =
            user.op == Op::Phi ? function_[user.control].predecessors[index].region : user.control;
        if (!cfg_.isReachable(region)) continue;
        found->second =
            found->second == RegionId::None ? region : cfg_.commonDominator(found->second, region);
      }
    }
  }

  void raiseAboveUsers(RegionId region) {
    llvm::SmallVector<std::pair<NodeId, NodeId>, 8> firstUsers;
    for (const NodeId id : function_.chain(region)) {
      for (const NodeId input : function_.inputs(id)) {
        if (function_[input].op == Op::New && function_[input].control == region &&
            targets_.erase(input))
          firstUsers.emplace_back(input, id);
      }
    }
    for (const auto& [object, user] : firstUsers) {
      function_.unlink(object);
      function_.link(object, region, user);
    }
  }

  Function& function_;
  Cfg cfg_;
  llvm::ArrayRef<NodeId> objects_;
  llvm::DenseMap<NodeId, RegionId> targets_;  // The last region above all of its uses.
};

}  // namespace

bool dealsWithCollector(const Function& function, const Node& node) {
  switch (node.op) {
    case Op::GcFlag:
    case Op::GcState:
    case Op::GcCall:
    case Op::Barrier:
    case Op::Same:
    case Op::AddressOf:
    case Op::AsRef: return true;
    case Op::LoadRaw: return isReference(function[node.in[0]].type);
    default: return node.type == Type::Ptr && isCall(node.op);
  }
}

void delayAllocations(Function& function) {
  function.resolveForwarding();
  llvm::SmallVector<NodeId, 8> objects;
  for (const NodeId id : function.nodeIds()) {
    if (dealsWithCollector(function, function[id])) return;
    if (function[id].op == Op::New && isEarly(function, id)) objects.push_back(id);
  }
  if (!objects.empty()) Delayer(function, objects).run();
}

}  // namespace weir
