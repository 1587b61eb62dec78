#include "passes/expand/lower_objects.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/edit/inliner.h"
#include "ir/edit/sites.h"
#include "ir/graph/access.h"
#include "ir/graph/op_set.h"
#include "passes/barriers/element_index.h"
#include "passes/expand/lower_initialisation.h"
#include "passes/expand/merge_stores.h"
#include "passes/ranges/lower_chunk.h"

namespace weir {
namespace {

constexpr std::array kRawUpdates = {Op::FetchAddRaw, Op::FetchAndRaw, Op::FetchOrRaw,
                                    Op::FetchXorRaw};

Op rawOpcode(Op op, const Access& access) {
  if (isAtomicUpdate(op)) {
    return *llvm::find_if(kRawUpdates, [op](Op raw) { return updateOf(raw) == updateOf(op); });
  }
  if (access.compares()) return Op::CasRaw;
  if (!access.writes()) return Op::LoadRaw;
  return access.reads ? Op::XchgRaw : Op::StoreRaw;
}

/// Which values an earlier access in the same region has used as its index.
class EarlierIndexes {
 public:
  EarlierIndexes(const Function& function, llvm::ArrayRef<NodeId> sitesBackwards)
      : function_(function), firstUse_(function.nodeCount()) {
    for (const NodeId id : sitesBackwards) {
      if (isElementAccess(function[id].op)) firstUse_[function[id].in[1]] = id;
    }
  }

  /// Accesses are lowered last first, so one that is still there comes earlier.
  bool isInRange(NodeId index, NodeId access) const {
    if (!firstUse_.covers(index)) return false;
    const Node& earlier = function_[firstUse_[index]];
    return isElementAccess(earlier.op) && earlier.control == function_[access].control;
  }

 private:
  const Function& function_;
  IdVector<NodeId, NodeId> firstUse_;
};

NodeId lowerAccess(const Module& module, Builder& builder, const EarlierIndexes& earlier,
                   NodeId id) {
  const Access access(module, builder.function(), id);
  const bool isEncoded = access.holdsReference();
  const Type type = builder.function()[id].type;
  Node raw{.op = rawOpcode(builder.function()[id].op, access),
           .type = type == Type::Ref ? Type::Narrow : type,
           .storage = isEncoded ? Type::Narrow : access.storage,
           .immediate = access.offset};
  llvm::SmallVector<NodeId, 4> inputs{access.object};
  for (const NodeId value : {access.expected, access.value}) {
    if (value == NodeId::None) continue;
    inputs.push_back(isEncoded ? builder.unary(Op::Encode, Type::Narrow, value) : value);
  }
  if (access.index != NodeId::None) {
    raw.variant = static_cast<uint8_t>(access.indexShift);
    inputs.push_back(widenIndex(builder, access.index,
                                [&](NodeId rest) { return earlier.isInRange(rest, id); }));
  }
  const NodeId result = builder.emit(raw, inputs);
  if (type == Type::Void) return NodeId::None;
  return type == Type::Ref ? builder.unary(Op::Decode, Type::Ref, result) : result;
}

NodeId loadTag(uint64_t mask, Builder& builder, NodeId object) {
  if (mask > UINT32_MAX)
    return builder.binary(Op::And, builder.loadRaw(Type::I64, object, 0),
                          static_cast<int64_t>(mask));
  const NodeId low = builder.loadRaw(Type::I32, object, 0);
  return builder.unary(Op::Zext, Type::I64,
                       builder.binary(Op::And, low, static_cast<int64_t>(mask)));
}

constexpr bool isInitialisation(Op op) { return op == Op::Init || op == Op::InitArray; }

constexpr OpSet kLowered = OpSet::where(
    [](Op op) { return isAccess(op) || isChunk(op) || readsHeader(op) || isInitialisation(op); });

}  // namespace

void lowerObjects(const Module& module, Function& function) {
  Builder builder(function);
  const PlainVector<NodeId> sites =
      findSitesBackwards(function, [](const Node& node) { return kLowered.contains(node.op); });
  const EarlierIndexes earlier(function, sites);
  // Copies in versions are not value-numbered, and widenIndex may build one of them again.
  for (const NodeId id : sites) {
    const NodeId index = isElementAccess(function[id].op) ? function[id].in[1] : NodeId::None;
    if (function[index].op == Op::Add || function[index].op == Op::Sub)
      function.numbered(function[index]) = index;
  }
  for (const NodeId id : sites) {
    builder.insertBefore(id);
    NodeId result = NodeId::None;
    if (function[id].op == Op::Length) {
      result =
          builder.loadRaw(Type::I32, function[id].in[0], module.model().objects.arrayLengthOffset);
    } else if (function[id].op == Op::TagOf) {
      result = loadTag(module.model().objects.tagMask, builder, function[id].in[0]);
    } else if (isChunk(function[id].op)) {
      lowerChunk(module.model(), builder, id);
    } else if (isInitialisation(function[id].op)) {
      result = lowerInitialisation(module, builder, id);
    } else {
      result = lowerAccess(module, builder, earlier, id);
    }
    replaceSite(function, id, result);
  }
  function.resolveForwarding();
  mergeStores(module, function);
}

}  // namespace weir
