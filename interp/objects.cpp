// The interpreter's allocations, and its accesses to objects, globals and raw memory.
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include "interp/interpreter.h"
#include "interp/memory.h"
#include "ir/graph/access.h"
#include "ir/graph/evaluate.h"

namespace weir::interp {
namespace {

// Shows up in the result of a program that reads an element before it is written.
constexpr uint8_t kUnzeroedByte = 0x5D;

Location headerOf(int64_t object) { return {static_cast<uint64_t>(object), 3}; }

Location lengthSlot(const ObjectLayout& layout, int64_t array) {
  return {static_cast<uint64_t>(array) + layout.arrayLengthOffset, 2};
}

bool compares(Op op) { return op == Op::Cas || op == Op::CasElem || op == Op::CasRaw; }

}  // namespace

int64_t Interpreter::sizeOf(const Node& node, int64_t length) const {
  if (!node.makesArray()) return running().module[node.structId()].size;
  const int64_t end = model_.objects.arrayDataOffset + (length << model_.sizeShiftOf(node.storage));
  return static_cast<int64_t>(llvm::alignTo(end, model_.objects.alignment));
}

int64_t Interpreter::allocate(const Node& node) {
  const int64_t length = node.makesArray() ? valueOf(node.in[0]) : 0;
  require(length >= 0, node, TrapKind::Bounds);
  if (!model_.allocate) fault("the model has no allocator");
  const uint64_t tag = newTag(node);
  return initialise(node, run(plan_.body(*model_.allocate), sizeOf(node, length)), length, tag);
}

uint64_t Interpreter::newTag(const Node& node) const {
  if (!node.makesArray()) return running().module[node.structId()].tag;
  const uint32_t position = node.op == Op::NewArray ? 1 : 2;
  if (node.inputCount == position) return model_.arrayTag(node.storage);
  const auto tag = static_cast<uint64_t>(valueOf(node.in[position]));
  if (!isArrayTag(tag, node.storage)) trap(TrapKind::Type);
  return tag;
}

int64_t Interpreter::initialise(const Node& node, int64_t memory, int64_t length, uint64_t tag) {
  setMemory(memory, sizeOf(node, length), 0);
  if (node.isUnzeroed()) {
    setMemory(memory + model_.objects.arrayDataOffset, length << model_.sizeShiftOf(node.storage),
              kUnzeroedByte);
  }
  headerOf(memory).store(tag);  // First, as the length may lie in the same word.
  if (node.makesArray()) lengthSlot(model_.objects, memory).store(length);
  return memory;
}

uint64_t Interpreter::tagOf(int64_t object) const {
  return headerOf(object).load() & model_.objects.tagMask;
}

int64_t Interpreter::readTag(const Node& node) {
  const int64_t object = valueOf(node.in[0]);
  require(object != 0, node, TrapKind::Null);
  ++counts_.loads;
  return static_cast<int64_t>(tagOf(object));
}

bool Interpreter::isArray(int64_t object) const {
  const uint64_t tag = tagOf(object);
  return llvm::is_contained(model_.objects.arrayTags, tag) ||
         (environment_.elementTypeOf && environment_.elementTypeOf(tag) != Type::Void);
}

bool Interpreter::isArrayTag(uint64_t tag, Type element) const {
  return tag == model_.arrayTag(element) ||
         (environment_.elementTypeOf && environment_.elementTypeOf(tag) == element);
}

/// The length of `array`, which must hold the elements that the node accesses.
int64_t Interpreter::lengthOf(const Node& node, int64_t array) {
  require(array != 0, node, TrapKind::Null);
  if (node.op == Op::Length ? !isArray(array) : !isArrayTag(tagOf(array), node.storage)) {
    trap(TrapKind::Type);
  }
  if (node.op == Op::Length || node.isChecked()) ++counts_.loads;
  return normalize(Type::I32, lengthSlot(model_.objects, array).load());
}

int64_t Interpreter::accessObject(NodeId id, const Node& node) {
  const Module& module = running().module;
  const Access access(module, running().function, id);
  Operation operation{.op = node.op,
                      .storage = access.storage,
                      .sizeShift = access.indexShift,
                      .isObject = true,
                      .base = valueOf(access.object),
                      .offset = access.offset};
  if (isElementAccess(node.op)) {
    const int64_t length = lengthOf(node, operation.base);
    const int64_t index = valueOf(access.index);
    require(index >= 0 && index < length, node, TrapKind::Bounds);
    operation.offset += index << access.indexShift;
  } else {
    require(operation.base != 0, node, TrapKind::Null);
    const uint64_t tag = tagOf(operation.base);
    const StructId owner = module[node.field()].owner;
    if (tag != module[owner].tag && (running().isBody || !plan_.inherits(tag, owner))) {
      trap(TrapKind::Type);
    }
  }
  if (access.compares()) operation.expected = valueOf(access.expected);
  if (access.writes()) operation.value = valueOf(access.value);
  return performWithBarriers(operation);
}

int64_t Interpreter::accessSymbol(const Node& node) {
  if (running().isBody) fault("a body of the model cannot use a symbol");
  if (node.op == Op::FunctionAddress) {
    return static_cast<int64_t>(environment_.addressOf(node.callee()));
  }
  const auto address = static_cast<int64_t>(environment_.addressOf(node.symbol()));
  if (node.op == Op::SymbolAddress) return address;
  const Type storage = plan_.module()[node.symbol()].type;
  const bool writes = node.op == Op::StoreGlobal;
  return perform({.op = writes ? Op::StoreRaw : Op::LoadRaw,
                  .storage = storage,
                  .sizeShift = model_.rawSizeShiftOf(storage),
                  .isObject = false,
                  .base = address,
                  .offset = 0,
                  .value = writes ? valueOf(node.in[0]) : 0});
}

Interpreter::Operation Interpreter::rawOperation(NodeId id, const Node& node) const {
  const Function& function = running().function;
  const Values inputs = inputValues(id);
  const uint32_t indexAt = node.rawIndexPosition();
  const uint64_t index = node.hasRawIndex() ? inputs[indexAt] : 0;
  return {.op = node.op,
          .storage = node.storage,
          .sizeShift = model_.rawSizeShiftOf(node.storage),
          .isObject = function[function.inputs(id)[0]].type == Type::Ref,
          .base = inputs[0],
          .offset = static_cast<int64_t>((index << node.indexShift()) + node.immediate),
          .expected = compares(node.op) ? inputs[1] : 0,
          .value = writesMemory(node.op) ? inputs[compares(node.op) ? 2 : 1] : 0};
}

/// Accesses a field or an element, with the barriers that the function lacks.
int64_t Interpreter::performWithBarriers(Operation operation) {
  const auto apply = [this](BarrierSite site, Values arguments) {
    return running().lacksBarriers() ? applyBarriers(site, std::move(arguments)) : arguments[0];
  };
  const bool writes = writesMemory(operation.op);
  const int64_t object = operation.base =
      apply(writes ? BarrierSite::WrittenObject : BarrierSite::ReadObject, {operation.base});
  if (loadedType(operation.storage) != Type::Ref) return perform(operation);

  const int64_t offset = operation.offset;
  const int64_t expected = operation.expected;
  int64_t value = operation.value;
  if (writes) {
    apply(BarrierSite::BeforeRefStore, {object, offset});
    value = apply(BarrierSite::StoredRef, {value});
  }
  const bool isWeak = std::exchange(operation.storage, Type::Narrow) == Type::Weak;
  operation.expected = static_cast<int64_t>(model_.refs.encode(expected));
  operation.value = static_cast<int64_t>(model_.refs.encode(value));
  const int64_t result = perform(operation);
  if (writes) apply(BarrierSite::AfterRefStore, {object, offset, value});

  if (!readsMemory(operation.op)) return 0;
  if (compares(operation.op)) {
    return apply(BarrierSite::RefCas, {result, object, offset, expected, value});
  }
  return apply(isWeak ? BarrierSite::LoadedWeakRef : BarrierSite::LoadedRef,
               {static_cast<int64_t>(model_.refs.decode(result)), object, offset});
}

int64_t Interpreter::perform(const Operation& operation) {
  if (monitor_ != nullptr && operation.isObject) consultMonitor(operation);
  const Location location{static_cast<uint64_t>(operation.base) + operation.offset,
                          operation.sizeShift};
  const bool reads = readsMemory(operation.op);
  const bool writes = writesMemory(operation.op);
  counts_.loads += reads ? 1 : 0;
  counts_.stores += writes ? 1 : 0;
  if (compares(operation.op)) {
    return location.compareAndSwap(operation.expected, operation.value) ? 1 : 0;
  }
  if (isAtomicUpdate(operation.op)) {
    const Node update{.op = updateOf(operation.op), .type = operation.storage};
    for (;;) {
      const int64_t old = normalize(update.type, location.load());
      if (location.compareAndSwap(old, evaluate(update, update.type, old, operation.value))) {
        return old;
      }
    }
  }
  if (reads) {
    return normalize(operation.storage,
                     writes ? location.exchange(operation.value) : location.load());
  }
  location.store(operation.value);
  return 0;
}

void Interpreter::consultMonitor(const Operation& operation) {
  monitor_->beforeAccess();
  // Every copy of an object has its header and its length, so these need no barrier.
  const ObjectLayout& layout = model_.objects;
  if (operation.offset < layout.headerSize ||
      (operation.offset == layout.arrayLengthOffset && isArray(operation.base))) {
    return;
  }
  const bool isFit =
      writesMemory(operation.op)
          ? monitor_->mayWrite(operation.base) &&
                (operation.storage != Type::Narrow ||
                 monitor_->mayStore(model_.refs.decode(operation.value)))
          : monitor_->mayRead(operation.base, operation.offset, size_t{1} << operation.sizeShift);
  if (!isFit) fault("this access uses a stale reference");
}

}  // namespace weir::interp
