// Statements that allocate, and access fields and elements.
#include <fmt/format.h>

#include "tests/fuzz/generator/function_generator.h"

namespace weir::fuzz {
namespace {

std::string withType(std::string_view instruction, Type storage) {
  return fmt::format("{}.{}", instruction, typeName(storage));
}

}  // namespace

Type FunctionGenerator::anyStorage() {
  return random().percent(45) ? Type::Ref : random().among(plan_.storages);
}

Type FunctionGenerator::atomicStorage() {
  const Type storage = anyStorage();
  return isInteger(storage) || storage == Type::Ptr ? storage : Type::Ref;
}

Kind FunctionGenerator::kindIn(Type storage) {
  return storage == Type::Ref ? kOptionalNode : Kind::scalar(loadedType(storage));
}

std::string FunctionGenerator::fieldName(std::string_view owner, Type storage, int number) {
  return fmt::format("{}.{}_{}", owner, typeName(storage), number);
}

std::string FunctionGenerator::anyField(std::string_view owner, Type storage) {
  return fieldName(owner, storage, random().between(0, 1));
}

Operand FunctionGenerator::pickObject() { return pick(takesRisk() ? kOptionalNode : kNode); }

Operand FunctionGenerator::createReference(Kind kind) {
  if (kind.form == Kind::Form::Array) {
    return out_.compute("load " + anyField("Root", kind.type), {"%root"});
  }
  if (kind == kOptionalNode) {
    const std::string field = anyField("Node", Type::Ref);
    return out_.compute("load " + field, {pickObject()});
  }
  Operand node = out_.compute(fmt::format("load Root.node_{}", random().between(0, 2)), {"%root"});
  if (random().percent(70)) return node;
  const Operand other = find(kOptionalNode).value_or(node);
  return out_.compute("select", {out_.compute("cmp.eq", {other, "null"}), node, other});
}

Operand FunctionGenerator::newArray(Type element) {
  Operand length = fmt::to_string(random().between(kLeastLength, 40));
  if (takesRisk()) {
    length = out_.compute("or", {out_.compute("and", {pick(kI32), "0x8000001f"}), "8"});
  } else if (random().percent(50)) {
    length = out_.compute("and", {pick(kI32), "31"});
    length = out_.compute("add", {length, fmt::to_string(kLeastLength)});
  }
  return out_.compute(withType("new_array", element), {length});
}

Operand FunctionGenerator::indexBelow(const Operand& bound) {
  return out_.compute("rem", {out_.compute("shr", {pick(kI32), "1"}), bound});
}

FunctionGenerator::Element FunctionGenerator::pickElement(std::optional<Type> storage) {
  if (!stepped_.empty() && random().percent(75)) {
    Element element = random().among(stepped_);
    if (!storage || element.storage == storage) return element;
  }
  Element element{storage ? *storage : anyStorage(), {}, {}};
  element.array = pick(Kind::arrayOf(element.storage));
  const int choice = random().between(0, 99);
  if (takesRisk()) {
    element.index = choice < 30 ? out_.compute("length", {element.array})
                                : out_.compute("rem", {pick(kI32), "16"});
  } else if (choice < 35) {
    element.index = fmt::to_string(random().between(0, kLeastLength - 1));
  } else if (choice < 75) {
    element.index = out_.compute("and", {pick(kI32), fmt::to_string(kLeastLength - 1)});
  } else if (choice < 90) {
    element.index = out_.compute("sub", {out_.compute("length", {element.array}),
                                         fmt::to_string(random().between(1, kLeastLength))});
  } else {
    element.index = indexBelow(out_.compute("length", {element.array}));
  }
  return element;
}

void FunctionGenerator::loadField() {
  const Type storage = anyStorage();
  const std::string field = anyField("Node", storage);
  define(kindIn(storage), "load " + field, {pickObject()});
}

// Runs of stores are what coalescing, batching and store merging look for.
void FunctionGenerator::storeFields() {
  Operand object = pickObject();
  Type storage = anyStorage();
  for (int count = random().among({1, 1, 1, 2, 3, 5}); count > 0; --count) {
    const std::string field = anyField("Node", storage);
    out_.emit("store " + field, {object, pickOrLiteral(kindIn(storage))});
    if (count > 1 && random().percent(30)) object = pickObject();
    if (random().percent(50)) storage = anyStorage();
  }
}

void FunctionGenerator::loadElement() {
  const auto [storage, array, index] = pickElement();
  define(kindIn(storage), withType("load_elem", storage), {array, index});
}

void FunctionGenerator::storeElement() {
  const auto [storage, array, index] = pickElement();
  const std::string store = withType("store_elem", storage);
  Operand value = pickOrLiteral(kindIn(storage));
  out_.emit(store, {array, index, value});
  if (!plan_.isAdversarial() || random().percent(80)) return;
  const int first = random().between(0, 4);
  for (int at = first, end = first + random().between(2, takesRisk() ? 24 : 4); at < end; ++at) {
    if (random().percent(30)) value = pickOrLiteral(kindIn(storage));
    out_.emit(store, {array, fmt::to_string(at), value});
  }
}

void FunctionGenerator::allocate() {
  if (random().percent(30)) {
    const Type element = anyStorage();
    state_.scope.push_back({newArray(element), Kind::arrayOf(element), false});
    return;
  }
  const Operand node = define(kNode, "new Node");
  out_.emit("store Node.id", {node, state_.hash});
  if (random().percent(70)) storeFields();
}

void FunctionGenerator::storeRoot() {
  if (random().percent(60)) {
    const std::string store = fmt::format("store Root.node_{}", random().between(0, 2));
    out_.emit(store, {"%root", pick(kNode)});
    return;
  }
  const Type element = anyStorage();
  const std::string field = anyField("Root", element);
  out_.emit("store " + field, {"%root", pick(Kind::arrayOf(element))});
}

void FunctionGenerator::atomic() {
  const Type storage = atomicStorage();
  const Kind kind = kindIn(storage);
  std::string subject;
  Operands operands;
  if (random().percent(50)) {
    subject = fmt::format(" {}", anyField("Node", storage));
    operands = {pickObject()};
  } else {
    const Element element = pickElement(storage);
    subject = withType("_elem", storage);
    operands = {element.array, element.index};
  }
  const bool compares = random().percent(60);
  if (compares) {
    // With a safepoint between the two, the slot may hold another copy of the expected object.
    operands.push_back(random().percent(60) ? out_.compute("load" + subject, operands)
                                            : pickOrLiteral(kind));
    if (random().percent(30)) safepoint();
  }
  operands.push_back(pickOrLiteral(kind));
  define(compares ? kBool : kind, (compares ? "cas" : "xchg") + subject, operands);
}

// A strong field always holds the same object, so the collector never clears the weak one.
void FunctionGenerator::weakAccess() {
  const Operand node = pick(kNode);
  if (random().percent(50)) {
    define(kOptionalNode, "load Node.soft", {node});
    return;
  }
  const Operand target = pickOrLiteral(kOptionalNode);
  out_.emit("store Node.anchor", {node, target});
  out_.emit("store Node.soft", {node, target});
}

// The first use of a new array decides whether it is zeroed.
Operand FunctionGenerator::pickOverwritten(Type storage) {
  if (random().percent(75)) return pick(Kind::arrayOf(storage));
  state_.scope.push_back({newArray(storage), Kind::arrayOf(storage), false});
  return state_.scope.back().name;
}

bool FunctionGenerator::spendOnRange() {
  constexpr int kRangeCost = 40;
  if (!affords(kRangeCost)) return false;
  state_.cost += repeats_ * kRangeCost;
  return true;
}

void FunctionGenerator::copy() {
  if (!spendOnRange()) return;
  const Type storage = anyStorage();
  const std::string copy = withType("copy", storage);
  const Operand source = pick(Kind::arrayOf(storage));
  const Operand length = out_.compute("length", {source});
  if (random().percent(20)) {
    const Operand clone = define(Kind::arrayOf(storage), withType("new_array", storage), {length});
    out_.emit(copy, {source, "0", clone, "0", length});
    return;
  }
  const Operand array = random().percent(40) ? source : pickOverwritten(storage);
  const auto upToHalf = [this] {
    return random().percent(40) ? fmt::to_string(random().between(0, kLeastLength / 2))
                                : out_.compute("and", {pick(kI32), "3"});
  };
  Operands operands = {source, upToHalf(), array, upToHalf(), upToHalf()};
  if (random().percent(50)) {
    const Operand other = out_.compute("length", {array});
    const Operand least =
        out_.compute("select", {out_.compute("cmp.lt", {length, other}), length, other});
    operands[4] = out_.compute("sub", {least, fmt::to_string(kLeastLength / 2)});
  }
  if (takesRisk()) {
    const size_t risky = random().among({1U, 3U, 4U});
    operands[risky] = out_.compute("rem", {pick(kI32), "48"});
  }
  out_.emit(copy, operands);
}

void FunctionGenerator::fill() {
  if (!spendOnRange()) return;
  const Type storage = anyStorage();
  const Operand array = pickOverwritten(storage);
  const Operand length = out_.compute("length", {array});
  Operand from = random().percent(50) ? fmt::to_string(random().among({0, 0, 0, 1, 4}))
                                      : out_.compute("and", {pick(kI32), "3"});
  Operand to = random().percent(50) ? length : fmt::to_string(random().between(4, kLeastLength));
  if (random().percent(25)) {
    from = indexBelow(length);
    to = out_.compute("add", {from, indexBelow(out_.compute("sub", {length, from}))});
  }
  if (takesRisk()) (random().percent(50) ? from : to) = out_.compute("rem", {pick(kI32), "48"});
  out_.emit(withType("fill", storage), {array, from, to, pickOrLiteral(kindIn(storage))});
}

void FunctionGenerator::safepoint() { out_.emit("safepoint"); }

}  // namespace weir::fuzz
