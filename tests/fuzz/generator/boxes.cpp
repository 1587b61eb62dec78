// Statements on small objects that seldom escape, which scalar replacement looks for.
#include <array>

#include <fmt/format.h>

#include "tests/fuzz/generator/function_generator.h"

namespace weir::fuzz {
namespace {

constexpr std::array kBoxed = {Type::I8, Type::U16, Type::I32, Type::I64, Type::Ref};

std::string boxField(Type storage) { return fmt::format("Box.{}", typeName(storage)); }

}  // namespace

std::string FunctionGenerator::boxDeclarations() {
  std::string text = "struct Box { outer: ref";
  for (const Type storage : kBoxed) text += fmt::format(", {0}: {0}", typeName(storage));
  return text + " }\nglobal @box: ref\n";
}

// A box is in no scope, so that only these statements use it.
void FunctionGenerator::withBox() {
  const Operand box = out_.compute("new Box");
  if (!boxes_.empty()) out_.emit("store Box.outer", {box, boxes_.back()});
  boxes_.push_back(box);
  useBox();
  nestedStatements();
  useBox();
  absorbBox(boxes_.size() > 1 && random().percent(50) ? out_.compute("load Box.outer", {box})
                                                      : box);
  boxes_.pop_back();
}

void FunctionGenerator::useBox() {
  if (boxes_.empty()) return;
  const Operand box = random().among(boxes_);
  const Type storage = kBoxed[random().between(0, kBoxed.size() - 1)];
  const int choice = random().between(0, 99);
  if (choice < 60)
    return out_.emit("store " + boxField(storage), {box, pickOrLiteral(kindIn(storage))});
  if (choice < 80) {
    define(kindIn(storage), "load " + boxField(storage), {box});
    return;
  }
  // It escapes on a path that is said to be rare, and is then changed under another name.
  const std::string escape = out_.newLabel("escape");
  const Merge merge = newMerge("join", 1);
  out_.emit("branch",
            {condition(), escape, edgeTo(merge, state_.scope.size()), "probability 0.0001"});
  arm(escape, merge, [&] {
    out_.emit("store_global", {"@box", box});
    out_.emit("safepoint");
    const Operand alias = out_.compute("load_global @box");
    absorbBox(alias);
    out_.emit("store Box.i64", {alias, state_.hash});
  });
  enter(merge);
}

void FunctionGenerator::absorbBox(const Operand& box) {
  for (const Type storage : kBoxed)
    absorb(kindIn(storage), out_.compute("load " + boxField(storage), {box}));
}

}  // namespace weir::fuzz
