// Bytes that are stored to straight after the allocation need no zeroing, provided that nothing in
// between can trap, reach a safepoint or read them. The publishing fence then follows those stores.
#include "passes/expand/lower_initialisation.h"

#include <bitset>
#include <utility>

#include <llvm/Support/MathExtras.h>

#include "passes/barriers/object_size.h"

namespace weir {
namespace {

constexpr int64_t kWordSize = 8;
constexpr int64_t kLargestUnrolledObject = 32 * kWordSize;

/// The bytes of a small object that still need a value.
class UnsetBytes {
 public:
  void set(int64_t offset, int64_t size, bool isUnset) {
    for (int64_t at = std::max<int64_t>(offset, 0);
         at < std::min(offset + size, kLargestUnrolledObject); ++at) {
      bytes_[at] = isUnset;
    }
  }
  bool all(int64_t offset, int64_t size) const {
    for (int64_t at = offset; at < offset + size; ++at) {
      if (at < kWordSize || at >= kLargestUnrolledObject || !bytes_[at]) return false;
    }
    return true;
  }
  bool any(int64_t offset, int64_t size) const {
    for (int64_t at = offset; at < offset + size; ++at) {
      if (bytes_[at]) return true;
    }
    return false;
  }

 private:
  std::bitset<kLargestUnrolledObject> bytes_;
};

/// Strikes out what is stored straight after `init`, and returns the last such store, or `init`. A
/// zero is left to the zeroing, which makes wider stores.
NodeId takeFollowingStores(const GcModel& model, Function& function, NodeId init,
                           UnsetBytes& unset) {
  NodeId last = init;
  for (NodeId next = function[init].next;;) {
    const NodeId id = std::exchange(next, function[next].next);
    const Node& node = function[id];
    if (node.op == Op::StoreRaw && node.in[0] == init && !node.hasRawIndex()) {
      const int64_t size = int64_t{1} << model.rawSizeShiftOf(node.storage);
      if (function[node.in[1]].isConstant(0) && unset.all(node.immediate, size)) {
        function.remove(id);
      } else {
        unset.set(node.immediate, size, false);
        last = id;
      }
      continue;
    }
    if (node.op != Op::LoadRaw) return last;
    // A pure node may be the new object under another name, unless it only decodes a loaded one.
    NodeId base = function.resolve(node.in[0]);
    if (function[base].op == Op::Decode) base = function.resolve(function[base].in[0]);
    if (base == init || !isPinned(function[base].op)) return last;
  }
}

void zeroUnsetBytes(Builder& builder, NodeId memory, int64_t size, const UnsetBytes& unset) {
  constexpr int64_t kHalf = kWordSize / 2;
  for (int64_t at = kWordSize; at < size; at += kWordSize) {
    const bool low = unset.any(at, kHalf);
    const bool high = unset.any(at + kHalf, kHalf);
    if (!low && !high) continue;
    const Type type = low && high ? Type::I64 : Type::I32;
    builder.storeRaw(type, memory, low ? at : at + kHalf, builder.constant(type, 0));
  }
}

}  // namespace

NodeId lowerInitialisation(const Module& module, Builder& builder, NodeId id) {
  Function& function = builder.function();
  const Node node = function[id];
  const GcModel& model = module.model();
  const NodeId memory = node.in[0];
  const NodeId length = node.in[1];
  const NodeId zeroedSize =
      node.isUnzeroed()
          ? builder.constant(Type::I64, llvm::alignTo<kWordSize>(model.objects.arrayDataOffset))
          : buildObjectSize(module, builder, node, length);
  const uint64_t tag =
      node.op == Op::Init ? module[node.structId()].tag : model.arrayTag(node.storage);

  builder.storeRaw(Type::I64, memory, 0,
                   node.in[2] != NodeId::None
                       ? node.in[2]
                       : builder.constant(Type::I64, static_cast<int64_t>(tag)));
  NodeId lastStore = id;
  if (const Node bytes = function[zeroedSize];
      bytes.op == Op::Const && bytes.immediate <= kLargestUnrolledObject) {
    UnsetBytes unset;
    unset.set(0, node.op == Op::Init ? model.objects.headerSize : bytes.immediate, true);
    if (node.op == Op::Init) {
      for (const FieldId field : module[node.structId()].fields) {
        unset.set(module[field].offset, int64_t{1} << model.sizeShiftOf(module[field].type), true);
      }
    }
    lastStore = takeFollowingStores(model, function, id, unset);
    zeroUnsetBytes(builder, memory, bytes.immediate, unset);
  } else {
    const NodeId words = builder.binary(Op::Add, builder.binary(Op::Shr, zeroedSize, 3), -1);
    builder.fillRaw(Type::I64, memory, kWordSize, builder.constant(Type::I64, 0), words);
  }
  if (length != NodeId::None)
    builder.storeRaw(Type::I32, memory, model.objects.arrayLengthOffset, length);
  const NodeId object =
      builder.unary(Op::AsRef, Type::Ref, builder.unary(Op::Bitcast, Type::I64, memory));
  builder.insertAfter(lastStore);
  builder.emit({.op = Op::Publish});
  return object;
}

}  // namespace weir
