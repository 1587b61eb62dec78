#include "passes/barriers/lower_objects.h"

#include "ir/edit/counted_loop.h"
#include "ir/edit/inliner.h"
#include "ir/edit/sites.h"
#include "ir/graph/access.h"
#include "passes/barriers/object_size.h"

namespace weir {
namespace {

constexpr int64_t kWordSize = 8;
constexpr int64_t kLargestUnrolledObject = 16 * kWordSize;

Op rawOpcode(const Access& access) {
  if (access.compares()) return Op::CasRaw;
  if (!access.writes()) return Op::LoadRaw;
  return access.reads ? Op::XchgRaw : Op::StoreRaw;
}

NodeId lowerAccess(const Module& module, Builder& builder, NodeId id) {
  const Access access(module, builder.function(), id);
  const bool isEncoded = access.holdsReference();
  const Type type = builder.function()[id].type;
  Node raw{.op = rawOpcode(access),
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
    inputs.push_back(builder.unary(Op::Zext, Type::I64, access.index));
  }
  const NodeId result = builder.emit(raw, inputs);
  if (type == Type::Void) return NodeId::None;
  return type == Type::Ref ? builder.unary(Op::Decode, Type::Ref, result) : result;
}

NodeId lowerInitialisation(const Module& module, Builder& builder, NodeId id) {
  const Node node = builder.function()[id];
  const GcModel& model = module.model();
  const NodeId memory = node.in[0];
  const NodeId length = node.in[1];
  const NodeId size = buildObjectSize(module, builder, node, length);
  const NodeId zero = builder.constant(Type::I64, 0);
  const uint32_t tag =
      node.op == Op::Init ? module[node.structId()].tag : model.arrayTag(node.storage);

  builder.storeRaw(Type::I64, memory, 0, builder.constant(Type::I64, tag));
  if (const Node bytes = builder.function()[size];
      bytes.op == Op::Const && bytes.immediate <= kLargestUnrolledObject) {
    for (int64_t at = kWordSize; at < bytes.immediate; at += kWordSize) {
      builder.storeRaw(Type::I64, memory, at, zero);
    }
  } else {
    insertCountedLoop(builder, id, builder.binary(Op::Add, memory, kWordSize),
                      builder.binary(Op::Add, memory, size), kWordSize,
                      [&](NodeId word) { builder.storeRaw(Type::I64, word, 0, zero); });
  }
  if (length != NodeId::None) {
    builder.storeRaw(Type::I32, memory, model.objects.arrayLengthOffset, length);
  }
  builder.emit({.op = Op::Publish});
  return builder.unary(Op::AsRef, Type::Ref, builder.unary(Op::Bitcast, Type::I64, memory));
}

bool isInitialisation(Op op) { return op == Op::Init || op == Op::InitArray; }

}  // namespace

void lowerObjects(const Module& module, Function& function) {
  Builder builder(function);
  const auto needsLowering = [](const Node& node) {
    return isAccess(node.op) || node.op == Op::Length || isInitialisation(node.op);
  };
  for (const NodeId id : findSitesBackwards(function, needsLowering)) {
    builder.insertBefore(id);
    NodeId result = NodeId::None;
    if (function[id].op == Op::Length) {
      result =
          builder.loadRaw(Type::I32, function[id].in[0], module.model().objects.arrayLengthOffset);
    } else if (isInitialisation(function[id].op)) {
      result = lowerInitialisation(module, builder, id);
    } else {
      result = lowerAccess(module, builder, id);
    }
    replaceSite(function, id, result);
  }
}

}  // namespace weir
