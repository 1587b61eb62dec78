// Short sequences that one optimization looks for, and that other statements seldom add up to.
#include <fmt/format.h>

#include "tests/fuzz/generator/function_generator.h"

namespace weir::fuzz {

// Only the trap can show the first store.
void FunctionGenerator::overwriteAcrossTrap() {
  const Operand object = pick(kNode);
  const Type storage = anyStorage();
  const std::string store = "store " + anyField("Node", storage);
  const Operand first = pickOrLiteral(kindIn(storage));
  const Operand second = pickOrLiteral(kindIn(storage));
  const Operand divisor = smallNumber(plan_.riskPercent != 0 && mayTrap_ ? 0 : 1, 7);
  const Operand dividend = pick(kI32);
  out_.emit(store, {object, first});
  define(kI32, "div", {dividend, divisor});
  out_.emit(store, {object, second});
}

// Small enough to get a fast loop, whose guards must then settle the exit.
void FunctionGenerator::loopWithLinearExit() {
  constexpr int kTrips = 12;
  if (!affords(int64_t{kTrips} * kTrips)) return;
  loop({Type::I32, "0", "lt", smallNumber(kTrips - 4, 3), 1, kTrips}, [this](const Operand& index) {
    leaveByIndex(index, 0);
    absorb(kI32, index);
  });
}

// One edge into a merge decides the branch that follows it.
void FunctionGenerator::decidedMerge() {
  const Operand test = condition();
  const Operand other = pickOrLiteral(kBool);
  const Merge merge = newMerge("join", 0);
  const size_t start = state_.scope.size();
  out_.emit("branch", {test, edgeTo(merge, start, {literal(Type::Bool)}),
                       edgeTo(merge, start, {other}), "probability 0.95"});
  when(enter(merge, {Type::Bool}).front(), [this] {
    absorb(kI64, state_.hash);
    statements(random().between(1, 3));
  });
}

}  // namespace weir::fuzz
