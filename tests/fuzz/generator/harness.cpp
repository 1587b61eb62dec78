// The heap that a program starts from, and the hash of the heap that it leaves.
#include <fmt/format.h>

#include "tests/fuzz/generator/function_generator.h"

namespace weir::fuzz {
namespace {

constexpr int kRootNodes = 3;
constexpr int kNodes = 5;

std::vector<Type> allStorages(const Plan& plan) {
  std::vector<Type> storages = plan.storages;
  storages.push_back(Type::Ref);
  return storages;
}

}  // namespace

std::string FunctionGenerator::structs(const Plan& plan) {
  std::string node = "struct Node { id: i64, anchor: ref, soft: weak";
  std::string root = "struct Root { total: i64, log: i64, node_0: ref, node_1: ref, node_2: ref";
  for (const Type storage : allStorages(plan)) {
    node += fmt::format(", {0}_0: {0}, {0}_1: {0}", typeName(storage));
    root += fmt::format(", {0}_0: ref, {0}_1: ref", typeName(storage));
  }
  std::string text = fmt::format("{} }}\n{} }}\n", node, root);
  if (!plan.isAdversarial()) return text;
  return text + boxDeclarations() +
         fmt::format("struct Leaf : Node tag {} {{ extra: i64, link: ref }}\n", kLeafTag);
}

std::string FunctionGenerator::globals() {
  std::string text = "global @target: ptr\nglobal @counter: i64\nextern @weir_late_missing(ref)\n";
  for (const Type storage : allStorages(plan_)) {
    text += fmt::format("global @{0}_0: {0}\nglobal @{0}_1: {0} const\n", typeName(storage));
    for (const int tag : {ownTagOf(storage), ownTagOf(storage) + 1}) {
      text += fmt::format("global @weir_array_{}: {}\n", tag, typeName(storage));
    }
    out_.open(fmt::format("@init_{}_1(){}", typeName(storage), arrowTo(kindIn(storage))));
    out_.emit("return",
              {storage == Type::Ref ? out_.compute("new Leaf") : literal(loadedType(storage))});
    text += out_.close();
  }
  return text;
}

void FunctionGenerator::forEachIndex(const Operand& array,
                                     llvm::function_ref<void(const Operand&)> body) {
  loop({Type::I32, "0", "lt", out_.compute("length", {array}), 1, 1}, body);
}

std::string FunctionGenerator::setup() {
  out_.open("@setup() -> ref noinline");
  out_.emit("%root = new Root");
  state_.hash = out_.compute(fmt::format("const.i64 {:#x}", random().next()));
  Operands nodes;
  for (int i = 0; i < kNodes; ++i) {
    nodes.push_back(out_.compute(plan_.isAdversarial() && i % 2 == 1 ? "new Leaf" : "new Node"));
    out_.emit("store Node.id", {nodes.back(), fmt::to_string(i + 1)});
  }
  for (int i = 0; i < kRootNodes; ++i) {
    out_.emit(fmt::format("store Root.node_{}", i), {"%root", random().among(nodes)});
  }
  for (const Type storage : allStorages(plan_)) {
    const auto anyValue = [&] {
      if (storage != Type::Ref) return literal(loadedType(storage));
      return random().percent(80) ? random().among(nodes) : "null";
    };
    Operand array;
    for (const int number : {0, 1}) {
      for (const Operand& node : nodes) {
        if (storage != Type::Ref && random().percent(50)) continue;
        out_.emit("store " + fieldName("Node", storage, number), {node, anyValue()});
      }
      if (number == 0 || random().percent(70)) {
        array = out_.compute(fmt::format("new_array.{}", typeName(storage)),
                             {fmt::to_string(random().between(kLeastLength, 20))});
        const std::string store = fmt::format("store_elem.{}", typeName(storage));
        for (int i = 0; i < kLeastLength; i += random().between(1, 2)) {
          out_.emit(store, {array, fmt::to_string(i), anyValue()});
        }
      }
      out_.emit("store " + fieldName("Root", storage, number), {"%root", array});
    }
  }
  out_.emit("return %root");
  return out_.close();
}

void FunctionGenerator::absorbSlot(Type storage, const Operand& value, const Operand& depth) {
  if (storage == Type::Ref) {
    state_.hash = out_.compute("call " + applied("@digest_node", {value, state_.hash, depth}));
  } else {
    absorb(kindIn(storage), value);
  }
}

std::string FunctionGenerator::digestNode() {
  out_.open("@digest_node(%node: ref, %hash: i64, %depth: i32) -> i64 noinline");
  state_.hash = "%hash";
  const Operand ends = out_.compute(
      "or", {out_.compute("cmp.eq", {"%node", "null"}), out_.compute("cmp.eq", {"%depth", "0"})});
  out_.emit("branch", {ends, "none", "some"});
  out_.begin("none");
  out_.emit("return", {out_.compute("mul", {"%hash", "3"})});
  out_.begin("some");
  const Operand below = out_.compute("sub", {"%depth", "1"});
  absorb(kNode, "%node");
  for (const Type storage : allStorages(plan_)) {
    for (const int number : {0, 1}) {
      absorbSlot(storage, out_.compute("load " + fieldName("Node", storage, number), {"%node"}),
                 below);
    }
  }
  out_.emit("return", {state_.hash});
  return out_.close();
}

std::string FunctionGenerator::digest() {
  out_.open("@digest(%root: ref) -> i64 noinline");
  state_.hash = out_.compute("load Root.total", {"%root"});
  if (plan_.isAdversarial()) absorb(kI64, out_.compute("load_global @counter"));
  for (int i = 0; i < kRootNodes; ++i) {
    absorbSlot(Type::Ref, out_.compute(fmt::format("load Root.node_{}", i), {"%root"}), "3");
  }
  for (const Type storage : allStorages(plan_)) {
    for (const int number : {0, 1}) {
      if (plan_.isAdversarial()) {
        absorbSlot(storage,
                   out_.compute(fmt::format("load_global @{}_{}", typeName(storage), number)), "1");
      }
      const Operand array = out_.compute("load " + fieldName("Root", storage, number), {"%root"});
      const std::string load = fmt::format("load_elem.{}", typeName(storage));
      forEachIndex(array, [&](const Operand& index) {
        absorbSlot(storage, out_.compute(load, {array, index}), "1");
      });
    }
  }
  out_.emit("return", {state_.hash});
  return out_.close();
}

}  // namespace weir::fuzz
