// Partial escape analysis, one allocation at a time. An object is live in the regions from which a
// use can be reached without passing the allocation again. It is real in those that an escaping use
// can reach, and virtual in the rest. While it is virtual nothing else can refer to it, so its
// fields are variables. Each edge from a virtual region to a real one allocates it and stores them.
#include "passes/simplify/replace_scalars.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include "ir/analysis/frequencies.h"
#include "ir/analysis/schedule.h"
#include "ir/graph/builder.h"
#include "passes/simplify/delay_allocations.h"
#include "passes/simplify/remove_redundant_phis.h"
#include "passes/simplify/simplify.h"

namespace weir {
namespace {

constexpr size_t kMostFields = 16;
constexpr size_t kMostAllocatingEdges = 24;
constexpr float kMostEscapingShare = 0.25F;
// Each round frees the objects that only those of the round before held.
constexpr int kMostRounds = 3;
// The work on all objects together, in regions times fields, for each node of the function.
constexpr size_t kWorkPerNode = 16;

struct Use {
  NodeId user;
  uint32_t input;
};
using UsesByObject = llvm::MapVector<NodeId, llvm::SmallVector<Use, 8>>;

bool isPlainAccess(const Module& module, const Function& function, NodeId object, Use use) {
  const Node& user = function[use.user];
  return (user.op == Op::Load || user.op == Op::Store) && use.input == 0 &&
         llvm::is_contained(module[function[object].structId()].fields, user.field());
}

RegionId regionOfPinned(const Function& function, Use use) {
  const Node& user = function[use.user];
  return user.op == Op::Phi ? function[user.control].predecessors[use.input].region : user.control;
}

/// The allocations that no pinned node lets escape about as often as they run.
UsesByObject findCandidates(const Module& module, Function& function) {
  UsesByObject uses;
  for (const NodeId id : function.nodeIds()) {
    if (dealsWithCollector(function, function[id])) return {};
    if (function[id].op != Op::New) continue;
    const auto& fields = module[function[id].structId()].fields;
    const auto isWeak = [&](FieldId field) { return module[field].type == Type::Weak; };
    if (fields.size() <= kMostFields && llvm::none_of(fields, isWeak)) uses[id];
  }
  if (uses.empty()) return uses;
  ensureFrequencies(function);
  for (const NodeId id : function.nodeIds()) {
    if (function[id].op == Op::Forward) continue;
    for (const auto [index, input] : llvm::enumerate(function.inputs(id))) {
      if (function[input].op != Op::New) continue;
      if (auto* const found = uses.find(input); found != uses.end())
        found->second.push_back({id, static_cast<uint32_t>(index)});
    }
  }
  uses.remove_if([&](const auto& entry) {
    const float often = kMostEscapingShare * function[function[entry.first].control].frequency;
    return llvm::any_of(entry.second, [&](Use use) {
      return isPinned(function[use.user].op) &&
             !isPlainAccess(module, function, entry.first, use) &&
             function[regionOfPinned(function, use)].frequency > often;
    });
  });
  return uses;
}

class Replacement {
 public:
  Replacement(const Module& module, Function& function, const Schedule& schedule, NodeId object,
              llvm::ArrayRef<Use> uses)
      : module_(module),
        function_(function),
        builder_(function),
        object_(object),
        home_(function[object].control),
        fields_(module[function[object].structId()].fields) {
    for (const Use use : uses) {
      if (isPinned(function[use.user].op)) {
        uses_.emplace_back(use, regionOfPinned(function, use));
      } else if (schedule.useCount(use.user) != 0) {
        uses_.emplace_back(use, schedule.regionOf(use.user));
      }
    }
  }

  /// Whether the replacement pays. The search is charged to `budget`.
  bool plan(size_t& budget) { return findLiveRegions(budget) && findRealRegions(); }

  void apply() {
    for (const Edge edge : allocatingEdges_) {
      regions_[function_.splitEdge(edge.region, edge.index)] = {.allocates = true};
    }
    llvm::SmallVector<RegionId, 16> pending{home_};
    regions_[home_].isVisited = true;
    while (!pending.empty()) {
      const RegionId region = pending.pop_back_val();
      rewrite(region);
      for (const Edge edge : function_[region].successors) {
        auto* const next = regions_.find(edge.region);
        if (next != regions_.end() && !std::exchange(next->second.isVisited, true))
          pending.push_back(edge.region);
      }
    }
    for (const auto& [region, facts] : regions_) completePhis(region, facts);
    for (const auto& [use, oldRegion] : uses_) {
      if (function_[use.user].op == Op::Dead || function_[use.user].op == Op::Forward) continue;
      const RegionId region =
          function_[use.user].op == Op::Phi ? regionOfPinned(function_, use) : oldRegion;
      function_.inputs(use.user)[use.input] = regions_[region].atEnd[0];
    }
    function_.remove(object_);
  }

 private:
  struct Facts {
    bool isReal = false;
    bool allocates = false;
    bool isVisited = false;
    size_t firstPhi = 0;
    llvm::SmallVector<NodeId, 4> atEnd{};  // The object if it is real by then, or else its fields.
  };

  bool findLiveRegions(size_t& budget) {
    regions_[home_];
    const auto add = [this](RegionId region) { regions_.try_emplace(region); };
    for (const auto& [use, region] : uses_) add(region);
    for (size_t next = 1; next < regions_.size(); ++next) {
      const auto& predecessors =
          function_[regions_.begin()[static_cast<ptrdiff_t>(next)].first].predecessors;
      const size_t cost = (predecessors.size() * (fields_.size() + 1)) + 1;
      if (cost > budget) return false;
      budget -= cost;
      for (const Edge edge : predecessors) add(edge.region);
    }
    return true;
  }

  bool findRealRegions() {
    llvm::SmallVector<RegionId, 16> real;
    const auto add = [&](RegionId region) {
      auto* const found = regions_.find(region);
      if (found != regions_.end() && !std::exchange(found->second.isReal, true))
        real.push_back(region);
    };
    for (const auto& [use, region] : uses_) {
      if (!isPlainAccess(module_, function_, object_, use)) add(region);
    }
    if (regions_[home_].isReal) return false;
    for (size_t next = 0; next < real.size();) {
      for (const Edge edge : function_[real[next++]].successors) {
        if (edge.region != home_) add(edge.region);
      }
    }
    float flow = 0;
    for (const RegionId region : real) {
      for (const Edge edge : function_[region].predecessors) {
        if (regions_[edge.region].isReal) continue;
        allocatingEdges_.push_back(edge);
        flow += function_.edgeFrequency(edge.region, edge.index);
      }
    }
    return allocatingEdges_.size() <= kMostAllocatingEdges &&
           flow <= kMostEscapingShare * function_[home_].frequency;
  }

  llvm::SmallVector<NodeId, 4> valuesOnEntry(RegionId region, Facts& facts) {
    const auto& predecessors = function_[region].predecessors;
    if (region != home_ && predecessors.size() == 1) return regions_[predecessors[0].region].atEnd;
    facts.firstPhi = function_[region].phis.size();
    if (facts.isReal) return {function_.addPhi(region, Type::Ref)};
    llvm::SmallVector<NodeId, 4> values;
    for (const FieldId field : fields_) {
      const Type type = loadedType(module_[field].type);
      values.push_back(region == home_ ? builder_.constant(type, 0)
                                       : function_.addPhi(region, type));
    }
    return values;
  }

  void rewrite(RegionId region) {
    Facts& facts = regions_[region];
    facts.atEnd = valuesOnEntry(region, facts);
    if (facts.allocates) facts.atEnd = {allocateIn(region, facts.atEnd)};
    if (facts.isReal || facts.allocates) return;
    for (const NodeId id : function_.chain(region)) {
      const Node node = function_[id];
      if ((node.op != Op::Load && node.op != Op::Store) || node.in[0] != object_) continue;
      NodeId& value = facts.atEnd[llvm::find(fields_, node.field()) - fields_.begin()];
      if (node.op == Op::Load) {
        function_.replace(id, value);
      } else {
        builder_.setLine(node.line);
        value = asStored(node.storage, node.in[1]);
        function_.remove(id);
      }
    }
  }

  NodeId asStored(Type storage, NodeId value) {
    if (!kSmallIntegers.contains(storage)) return function_.resolve(value);
    const int64_t spare = 32 - (8 << sizeShift(storage, 0));
    const bool isSigned = storage == Type::I8 || storage == Type::I16;
    const NodeId whole = function_.resolve(value);
    return isSigned ? builder_.binary(Op::Sar, builder_.binary(Op::Shl, whole, spare), spare)
                    : builder_.binary(Op::And, whole, UINT32_MAX >> spare);
  }

  // The stores now come after any fence that ordered them, so they get one of their own.
  NodeId allocateIn(RegionId region, llvm::ArrayRef<NodeId> values) {
    builder_.insertBefore(function_[region].last);
    builder_.setLine(function_[object_].line);
    const NodeId object = builder_.emit(function_[object_]);
    for (const auto [field, value] : llvm::zip(fields_, values)) {
      if (function_[function_.resolve(value)].isConstant(0)) continue;
      builder_.emit({.op = Op::Store,
                     .storage = module_[field].type,
                     .variant = Node::kUnchecked,
                     .immediate = indexOf(field)},
                    {object, value});
    }
    builder_.emit({.op = Op::Publish});
    return object;
  }

  void completePhis(RegionId region, const Facts& facts) {
    const Region& merge = function_[region];
    if (region == home_ || merge.predecessors.size() == 1) return;
    for (const auto [index, edge] : llvm::enumerate(merge.predecessors)) {
      for (const auto [nth, value] : llvm::enumerate(regions_[edge.region].atEnd)) {
        function_.inputs(merge.phis[facts.firstPhi + nth])[index] = value;
      }
    }
  }

  const Module& module_;
  Function& function_;
  Builder builder_;
  NodeId object_;
  RegionId home_;
  llvm::ArrayRef<FieldId> fields_;
  llvm::SmallVector<std::pair<Use, RegionId>, 8> uses_;
  llvm::MapVector<RegionId, Facts> regions_;  // Where the object is live, its home first.
  llvm::SmallVector<Edge, 4> allocatingEdges_;
};

bool replaceOnce(const Module& module, Function& function) {
  const UsesByObject candidates = findCandidates(module, function);
  if (candidates.empty()) return false;
  const Schedule schedule(function, Cfg(function));
  size_t budget = kWorkPerNode * function.nodeCount();
  bool changed = false;
  for (const auto& [object, uses] : candidates) {
    // An object that was stored in a replaced one has other uses now, and waits for the next round.
    if (llvm::any_of(uses, [&](Use use) { return function[use.user].op == Op::Dead; })) continue;
    Replacement replacement(module, function, schedule, object, uses);
    if (!replacement.plan(budget)) continue;
    replacement.apply();
    changed = true;
  }
  return changed;
}

}  // namespace

void replaceScalars(const Module& module, Function& function) {
  if (function.stage != Stage::Source) return;
  for (int round = 0; round < kMostRounds && replaceOnce(module, function); ++round) {
    function.resolveForwarding();
    removeRedundantPhis(function);
    simplify(module, function);
  }
  delayAllocations(function);
}

}  // namespace weir
