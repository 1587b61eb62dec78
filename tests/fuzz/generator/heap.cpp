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
  Operands operands = {length};
  if (plan_.isAdversarial() && random().percent(25)) {
    const int tag = ownTagOf(element);
    operands.push_back(random().percent(70)
                           ? fmt::to_string(tag)
                           : out_.compute("select", {pick(kBool), fmt::format("const.i64 {}", tag),
                                                     fmt::to_string(tag + 1)}));
  }
  return out_.compute(withType("new_array", element), operands);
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
    if (plan_.isAdversarial() && random().percent(15)) {  // Only a trap can show the first store.
      const Operand again = pickOrLiteral(kindIn(storage));
      const Operand other = takesRisk() || takesRisk() ? pick(kOptionalNode) : pick(kNode);
      out_.emit("store " + field, {object, pickOrLiteral(kindIn(storage))});
      define(kI64, "load Node.id", {other});
      out_.emit("store " + field, {object, again});
    }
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
  const Operand node =
      define(kNode, plan_.isAdversarial() && random().percent(30) ? "new Leaf" : "new Node");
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

/// A field or an element: what follows the opcode's stem, and the first operands.
std::pair<std::string, Operands> FunctionGenerator::pickSlot(Type storage) {
  if (random().percent(50)) return {fmt::format(" {}", anyField("Node", storage)), {pickObject()}};
  const Element element = pickElement(storage);
  return {withType("_elem", storage), {element.array, element.index}};
}

void FunctionGenerator::atomic() {
  const Type storage = atomicStorage();
  const Kind kind = kindIn(storage);
  auto [subject, operands] = pickSlot(storage);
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

void FunctionGenerator::atomicUpdate() {
  if (random().percent(25)) {
    out_.emit(random().among({"fence", "release", "acquire"}));
    return;
  }
  const std::string update = random().among({"fetch_add", "fetch_and", "fetch_or", "fetch_xor"});
  std::vector<Type> integers = plan_.storages;
  std::erase_if(integers, [](Type type) { return !isInteger(type); });
  if (integers.empty()) {
    define(kI64, update + " Node.id", {pickObject(), pickOrLiteral(kI64)});
    return;
  }
  const Type storage = random().among(integers);
  auto [subject, operands] = pickSlot(storage);
  operands.push_back(pickOrLiteral(kindIn(storage)));
  define(kindIn(storage), update + subject, operands);
}

// Only the test makes the fields of a `Leaf` safe to touch.
void FunctionGenerator::typeTest() {
  if (random().percent(20)) {
    define(kI64, "tag_of", {pick(Kind::arrayOf(anyStorage()))});
    return;
  }
  const Operand node = pickObject();
  const Operand tag = out_.compute("tag_of", {node});
  when(out_.compute("cmp.eq", {tag, fmt::to_string(kLeafTag)}), [&] {
    define(kI64, "load Leaf.extra", {node});
    define(kOptionalNode, "load Leaf.link", {node});
    if (random().percent(50)) out_.emit("store Leaf.extra", {node, state_.hash});
    if (random().percent(50)) out_.emit("store Leaf.link", {node, pickOrLiteral(kOptionalNode)});
    if (random().percent(30)) nestedStatements();
  });
}

// Raw accesses at a global's address must stay in order with its loads and stores.
void FunctionGenerator::accessGlobal() {
  const bool isCounter = random().percent(25);
  const Type storage = isCounter ? Type::I64 : anyStorage();
  const Kind kind = kindIn(storage);
  const std::string global = isCounter ? "@counter" : fmt::format("@{}_0", typeName(storage));
  for (int count = random().between(1, 3); count > 0; --count) {
    const int choice = random().between(0, 99);
    if (choice < 20 && !isCounter) {
      define(storage == Type::Ref ? kNode : kind,
             fmt::format("load_global @{}_1", typeName(storage)));
    } else if (choice < 50 && isInteger(storage)) {
      accessRaw(storage, out_.compute("address " + global));
    } else if (choice < 75) {
      define(kind, "load_global " + global);
    } else {
      out_.emit("store_global", {global, pickOrLiteral(kind)});
    }
  }
}

void FunctionGenerator::accessRaw(Type storage, const Operand& address) {
  const Kind kind = kindIn(storage);
  const std::string slot = fmt::format("[{}]", address);
  const char* update = random().among(
      {"fetch_add_raw", "fetch_and_raw", "fetch_or_raw", "fetch_xor_raw", "xchg_raw"});
  switch (random().between(0, 3)) {
    case 0: define(kind, withType("load_raw", storage), {slot}); break;
    case 1: out_.emit(withType("store_raw", storage), {slot, pickOrLiteral(kind)}); break;
    default: define(kind, withType(update, storage), {slot, pickOrLiteral(kind)});
  }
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
