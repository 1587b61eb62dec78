// Loops whose indices move by amounts that are not constants.
#include <fmt/format.h>
#include <llvm/Support/SaveAndRestore.h>

#include "tests/fuzz/generator/function_generator.h"

namespace weir::fuzz {
namespace {

constexpr int kMostTrips = 48;
constexpr int kBodySize = 12;

}  // namespace

/// From `least` to `least + mask`.
Operand FunctionGenerator::smallNumber(int least, int mask) {
  const Operand bits = out_.compute("and", {pick(kI32), fmt::to_string(mask)});
  return out_.compute("add", {bits, fmt::to_string(least)});
}

void FunctionGenerator::visitElement(const Element& element) {
  const llvm::SaveAndRestore outer(stepped_);
  stepped_.push_back(element);
  define(kindIn(element.storage), fmt::format("load_elem.{}", typeName(element.storage)),
         {element.array, element.index});
  statements(random().between(0, 3));
}

// a[i * n + j], and a branch that is the same in every trip and is said to go one way.
void FunctionGenerator::columnLoop() {
  if (!affords(int64_t{kMostTrips} * kBodySize)) return;
  const Type storage = anyStorage();
  const Operand array = pick(Kind::arrayOf(storage));
  // Without a risk, the last index is at most 7.
  const bool isRisky = takesRisk() || takesRisk();
  const Operand width =
      isRisky ? random().among({smallNumber(-3, 7), smallNumber(1 << 30, 1)}) : smallNumber(0, 1);
  const Operand column = smallNumber(0, isRisky ? 15 : 1);
  const Operand last = smallNumber(isRisky ? 0 : 3, isRisky ? 7 : 3);
  const int step = random().among({1, 1, 2, 3});
  const Count count = random().percent(70) ? Count{Type::I32, "0", "le", last, step, 8}
                                           : Count{Type::I32, last, "ge", "0", -step, 8};
  const Operand invariant = condition();
  loop(count, [&](const Operand& row) {
    if (random().percent(60)) {
      const std::string then = out_.newLabel("then");
      const Merge merge = newMerge("join", 1);
      out_.emit("branch", {invariant, then, edgeTo(merge, state_.scope.size()),
                           random().among({"probability 0.001", "probability 0.999"})});
      arm(then, merge, [this] { statements(random().between(1, 4)); });
      enter(merge);
    }
    const Operand start =
        out_.compute("mul", random().among<Operands>({{row, width}, {width, row}}));
    visitElement({storage, array, out_.compute("add", {start, column})});
  });
}

// for (i = first; i < a.length; i += stride), where a risk makes i negative at once or by wrapping.
void FunctionGenerator::strideLoop() {
  if (!affords(int64_t{kMostTrips} * kBodySize)) return;
  const Type storage = anyStorage();
  const Operand array = pick(Kind::arrayOf(storage));
  Count count{Type::I32, smallNumber(takesRisk() ? -2 : 0, 15),
              "lt",      out_.compute("length", {array}),
              0,         kMostTrips};
  count.stride = smallNumber(takesRisk() ? INT32_MAX - 3 : 1, 3);
  loop(count, [&](const Operand& index) { visitElement({storage, array, index}); });
}

}  // namespace weir::fuzz
