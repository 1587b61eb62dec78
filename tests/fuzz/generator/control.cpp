// Statements that branch and loop.
#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <llvm/Support/SaveAndRestore.h>

#include "tests/fuzz/generator/function_generator.h"
#include "weir/gc_state.h"

namespace weir::fuzz {
namespace {

constexpr int64_t kAdversarialBudget = 20'000;
constexpr int64_t kTypicalBudget = 5'000'000;
constexpr int kUsualBodySize = 20;
constexpr int kMostLength = 40;

}  // namespace

bool FunctionGenerator::affords(int64_t instructions) const {
  int64_t budget = plan_.isAdversarial() ? kAdversarialBudget : kTypicalBudget;
  if (self_->isRecursive) budget /= 16;
  return state_.cost + (repeats_ * instructions) <= budget;
}

FunctionGenerator::Merge FunctionGenerator::newMerge(std::string_view stem, int mostValues) {
  if (mostValues > 0 && plan_.isAdversarial() && random().percent(8)) mostValues = 16;
  return {out_.newLabel(stem), anyKinds(mostValues)};
}

// Ends the scope that began at `scopeStart`, as far as this edge goes.
std::string FunctionGenerator::edgeTo(const Merge& merge, size_t scopeStart,
                                      const Operands& extra) {
  const size_t scopeEnd = state_.scope.size();
  Operands arguments = {""};
  for (const Kind kind : merge.kinds) arguments.push_back(pickOrLiteral(kind));
  absorbUnused(scopeStart);
  state_.scope.resize(scopeEnd);
  arguments.front() = state_.hash;
  arguments.insert(arguments.end(), extra.begin(), extra.end());
  return applied(merge.label, arguments);
}

// Returns the extra parameters.
Operands FunctionGenerator::enter(const Merge& merge, const std::vector<Type>& extra) {
  std::vector<Type> types = {Type::I64};
  for (const Kind kind : merge.kinds) types.push_back(kind.valueType());
  types.insert(types.end(), extra.begin(), extra.end());
  const Operands parameters = out_.begin(merge.label, types);
  auto parameter = parameters.begin();
  state_.hash = *parameter++;
  for (const Kind kind : merge.kinds) state_.scope.push_back({*parameter++, kind, false});
  return {parameter, parameters.end()};
}

void FunctionGenerator::arm(const std::string& label, const Merge& merge,
                            llvm::function_ref<void()> body) {
  const llvm::SaveAndRestore hash(state_.hash);
  const size_t start = state_.scope.size();
  out_.begin(label);
  body();
  out_.emit("jump", {edgeTo(merge, start)});
  state_.scope.resize(start);
}

void FunctionGenerator::when(const Operand& test, llvm::function_ref<void()> body) {
  const std::string then = out_.newLabel("then");
  const Merge merge = newMerge("join", 2);
  out_.emit("branch", {test, then, edgeTo(merge, state_.scope.size())});
  arm(then, merge, body);
  enter(merge);
}

void FunctionGenerator::diamond() {
  const Operand test = random().percent(85) ? condition() : pick(kBool);
  const auto body = [this] { nestedStatements(); };
  if (random().percent(45)) {
    when(test, body);
    return;
  }
  const Merge merge = newMerge("join", 3);
  const bool isEmpty = random().percent(10);
  const auto target = [&](std::string_view stem) {
    return isEmpty ? edgeTo(merge, state_.scope.size()) : out_.newLabel(stem);
  };
  Operands operands = {test, target("then"), target("else")};
  if (plan_.isAdversarial() && random().percent(25)) {
    operands.push_back(fmt::format("probability {}", random().among({0.0, 0.001, 0.9, 1.0})));
  }
  out_.emit("branch", operands);
  if (!isEmpty) {
    arm(operands[1], merge, body);
    arm(operands[2], merge, body);
  }
  enter(merge);
}

// Runs of cases with holes, and outliers. Cases share arms, or go straight to the merge.
void FunctionGenerator::multiway() {
  const Kind kind = random().among({kI32, kI32, kI64});
  const int64_t most = kind == kI32 ? INT32_MAX : INT64_MAX;
  const int64_t first = random().among<int64_t>({0, 0, 1, -5, 1000, most - 31, -most - 1});
  Operand value = out_.compute("and", {pick(kind), random().among({"7", "15", "31"})});
  if (first != 0) value = out_.compute("add", {value, fmt::to_string(first)});
  if (random().percent(25))
    value = out_.compute("select", {pick(kBool), value, pickOrLiteral(kind)});

  std::set<int64_t> cases;
  const int density = random().among({30, 80, 100});
  for (int offset = random().between(0, 24); offset >= 0; --offset) {
    if (random().percent(density)) cases.insert(first + offset);
  }
  for (int count = random().between(0, 3); count > 0; --count) {
    cases.insert(random().among<int64_t>({0, -1, 1, 7, 128, -4096, most, -most - 1}));
  }
  const Merge merge = newMerge("join", 2);
  const std::string direct = edgeTo(merge, state_.scope.size());
  const Operand hash = std::exchange(state_.hash, out_.compute("add", {state_.hash, "1"}));
  const std::string other = edgeTo(merge, state_.scope.size());
  state_.hash = hash;
  Operands arms;
  Operands targets = {direct, other};
  const auto anyTarget = [&] {
    if (arms.size() >= 4 || random().percent(60)) return random().among(targets);
    return targets.emplace_back(arms.emplace_back(out_.newLabel("case")));
  };
  Operands edges;
  for (const int64_t each : cases) edges.push_back(fmt::format("{}: {}", each, anyTarget()));
  Operands operands = {value, anyTarget(), fmt::format("[{}]", fmt::join(edges, ", "))};
  if (random().percent(30)) {
    std::vector<int> weights(cases.size());
    for (int& weight : weights) weight = random().among({0, 1, 1, 10, 1000});
    weights.push_back(1);
    operands.push_back(fmt::format("probabilities [{}]", fmt::join(weights, ", ")));
  }
  out_.emit("switch", operands);
  for (const std::string& label : arms) {
    arm(label, merge, [this] {
      absorb(kI64, fmt::to_string(random().between(2, 99)));
      statements(random().between(0, 6));
    });
  }
  enter(merge);
}

void FunctionGenerator::nullGuard() {
  const Operand node = pick(kOptionalNode);
  when(out_.compute("cmp.ne", {node, "null"}), [&] {
    state_.scope.push_back({node, kNode, false});
    nestedStatements();
  });
}

// Branches to a block that `leave` must end, when the bits of the hash under `mask` are just so.
void FunctionGenerator::rarely(std::string_view mask, llvm::function_ref<void()> leave) {
  const Operand bits = out_.compute("and", {state_.hash, Operand(mask)});
  const Operand test = out_.compute("cmp.eq", {bits, "16"});
  const std::string away = out_.newLabel("leave");
  const std::string stay = out_.newLabel("stay");
  out_.emit("branch", {test, away, stay});
  out_.begin(away);
  const llvm::SaveAndRestore hash(state_.hash);
  const size_t start = state_.scope.size();
  if (random().percent(40)) nestedStatements();
  leave();
  state_.scope.resize(start);
  out_.begin(stay);
}

// A `break`, a `continue` or a `return`. Rare, or what follows would hardly ever run.
void FunctionGenerator::earlyExit() {
  rarely(exits_.empty() ? "0x1f0" : "0x30", [this] {
    if (exits_.empty() || random().percent(5)) {
      finish();
    } else {
      const auto [merge, scopeStart] = random().among(exits_);
      out_.emit("jump", {edgeTo(merge, scopeStart)});
    }
  });
}

// An exit that is said to be rare and is linear in the counter, which a fast loop tests in advance.
void FunctionGenerator::leaveByIndex(const Operand& index, int64_t first) {
  const int64_t scale = random().among({1, 1, 2, -1, 1000});
  const int64_t offset = random().among<int64_t>({0, 0, 7, INT32_MAX - 5 - (first * scale)});
  const auto wrapped = [](int64_t value) { return fmt::to_string(static_cast<int32_t>(value)); };
  Operands compared = {
      out_.compute("add", {out_.compute("mul", {index, wrapped(scale)}), wrapped(offset)}),
      wrapped((first * scale) + offset + random().between(-14, 14))};
  if (random().percent(30)) std::swap(compared[0], compared[1]);
  const Operand test = out_.compute(
      fmt::format("cmp.{}", random().among({"lt", "le", "gt", "ge", "ugt", "uge"})), compared);
  const auto [merge, scopeStart] = random().among(exits_);
  const std::string away = out_.newLabel("leave");
  const std::string stay = out_.newLabel("stay");
  out_.emit("branch", {test, away, stay, "probability 0.0001"});
  out_.begin(away);
  const llvm::SaveAndRestore hash(state_.hash);
  out_.emit("jump", {edgeTo(merge, scopeStart)});
  out_.begin(stay);
}

// Either the flag only decides a store to a field that nothing reads, or both arms do the same.
void FunctionGenerator::flagCheck() {
  const auto readFlag = [this] {
    return out_.compute(fmt::format("gc.flag {}", random().among(kStateBitNames)));
  };
  Operand flag = readFlag();
  if (random().percent(25)) {
    const char* logic = random().among({"or", "and", "xor"});
    flag = out_.compute(logic, {flag, readFlag()});
  }
  if (random().percent(25)) statements(random().between(1, 4));
  const bool isLogOnly = random().percent(50);
  const Merge merge = newMerge("join", isLogOnly ? 0 : 2);
  const std::string set = out_.newLabel("set");
  const std::string clear =
      isLogOnly ? applied(merge.label, {state_.hash}) : out_.newLabel("clear");
  out_.emit("branch", {flag, set, clear});
  if (isLogOnly) {
    arm(set, merge, [this] { out_.emit("store Root.log", {"%root", state_.hash}); });
  } else {
    const llvm::SaveAndRestore mayTrap(mayTrap_, false);  // Its line would tell the arms apart.
    const llvm::SaveAndRestore mayLeave(mayLeave_, false);
    const State before = state_;
    const int size = random().between(1, 12);
    for (const std::string& label : {set, clear}) {
      state_ = before;
      arm(label, merge, [&] { statements(size); });
    }
  }
  enter(merge);
}

void FunctionGenerator::loop(const Count& count, llvm::function_ref<void(const Operand&)> body) {
  const int mostValues = self_ == nullptr ? 0 : 2;  // The harness carries only the hash.
  const Merge header = newMerge("loop", mostValues);
  const Merge exit = newMerge("exit", mostValues / 2);
  const Merge latch = newMerge("latch", 0);
  const bool hasLatch = random().percent(25);
  const size_t start = state_.scope.size();
  const llvm::SaveAndRestore repeats(repeats_, repeats_ * count.trips);
  const llvm::SaveAndRestore exits(exits_);
  const auto test = [&](const Operand& index) {
    return out_.compute("cmp." + count.condition, {index, count.limit});
  };

  out_.emit("jump", {edgeTo(header, start, {count.first})});
  const Operand index = enter(header, {count.type}).front();
  state_.scope.push_back({index, Kind::scalar(count.type), true});
  if (count.testsFirst) {
    const std::string inside = out_.newLabel("body");
    out_.emit("branch", {test(index), inside, edgeTo(exit, start)});
    out_.begin(inside);
  }
  const size_t bodyStart = state_.scope.size();
  exits_.emplace_back(exit, start);
  if (hasLatch) exits_.emplace_back(latch, bodyStart);
  body(index);
  if (hasLatch) {
    out_.emit("jump", {edgeTo(latch, bodyStart)});
    state_.scope.resize(bodyStart);
    enter(latch);
  }
  const Operand next =
      out_.compute("add", {index, count.stride.value_or(fmt::to_string(count.step))});
  const std::string again = edgeTo(header, start, {next});
  if (count.testsFirst) {
    out_.emit("jump", {again});
  } else {
    out_.emit("branch", {test(next), again, edgeTo(exit, state_.scope.size())});
  }
  state_.scope.resize(start);
  enter(exit);
}

void FunctionGenerator::countedLoop() {
  // A long loop outlasts any strip that polls are mined into.
  const bool isLong = plan_.isAdversarial() && random().percent(4);
  const int trips = isLong ? random().between(990, 2100) : random().between(1, 12);
  if (!affords(int64_t{trips} * (isLong ? 4 : kUsualBodySize))) return;
  const Type type = random().among({Type::I32, Type::I32, Type::I64});
  const int step = random().among({1, 1, 1, 1, 2, 3, -1, -1, -2});
  const int span = trips * step;
  int64_t first = random().among({0, 0, 1, -3, 17});
  if (plan_.isAdversarial() && random().percent(15)) {  // The last step only just fits.
    using Limits = std::numeric_limits<int32_t>;
    first = int64_t{step > 0 ? Limits::max() : Limits::min()} - span - step;
  }
  Count count{type, fmt::to_string(first), {}, fmt::to_string(first + span), step, trips + 1};
  count.condition = step > 0 ? random().among({"lt", "lt", "le"}) : random().among({"gt", "ge"});
  count.testsFirst = random().percent(60);
  if (random().percent(plan_.isAdversarial() ? 50 : 90)) {
    const Operand cut = out_.compute("and", {pick(Kind::scalar(type)), "3"});
    count.limit = out_.compute(step > 0 ? "sub" : "add", {count.limit, cut});
  } else if (random().percent(30)) {
    count.condition = "ne";
  }
  loop(count, [&](const Operand& index) {
    if (plan_.isAdversarial() && type == Type::I32 && !exits_.empty() && random().percent(35)) {
      leaveByIndex(index, first);
      statements(random().between(1, 4));
    } else if (isLong) {
      statements(random().between(1, 4));
    } else {
      nestedStatements();
    }
  });
}

// Steps through one or two arrays, at offsets that leave just no room, or just too little.
void FunctionGenerator::arrayLoop() {
  if (!affords(int64_t{kMostLength} * kUsualBodySize / 2)) return;
  const Type storage = anyStorage();
  const Operand array = pick(Kind::arrayOf(storage));
  const Operand other = random().percent(40) ? pick(Kind::arrayOf(storage)) : array;
  Operand length = out_.compute("length", {array});
  if (other != array && !takesRisk()) {
    const Operand second = out_.compute("length", {other});
    length = out_.compute("select", {out_.compute("cmp.lt", {length, second}), length, second});
  }
  const int before = random().among({0, 0, 0, 1, 2});
  const int after = random().among({0, 0, 0, 1, 3});
  const auto slip = [this] { return takesRisk() || takesRisk() ? 1 : 0; };
  const auto lengthMinus = [&](int amount) {
    return amount == 0 ? length : out_.compute("sub", {length, fmt::to_string(amount)});
  };
  Operand low = fmt::to_string(before - slip());
  if (random().percent(20)) {  // May leave the loop with no trip.
    low = out_.compute("add", {out_.compute("and", {pick(kI32), "15"}), low});
  }
  const int margin = after - slip();
  const int step = random().among({1, 1, 1, 2, 3});
  const int choice = random().between(0, 9);
  const Count count =
      choice < 6   ? Count{Type::I32, low, "lt", lengthMinus(margin), step, kMostLength}
      : choice < 7 ? Count{Type::I32, low, "le", lengthMinus(margin + 1), step, kMostLength}
                   : Count{Type::I32, lengthMinus(margin + 1), "ge", low, -step, kMostLength};
  const Operand invariant = pickOrLiteral(kindIn(storage));

  loop(count, [&](const Operand& index) {
    const llvm::SaveAndRestore outer(stepped_);
    Operand shifted = index;
    if (random().percent(25)) {
      shifted = out_.compute("sub", {lengthMinus(1), index});
    } else if (before + after > 0) {
      shifted = out_.compute("add", {index, fmt::to_string(random().among({-before, after}))});
    }
    stepped_.push_back({storage, array, index});
    stepped_.push_back({storage, other, shifted});
    const std::string store = fmt::format("store_elem.{}", typeName(storage));
    const std::string load = fmt::format("load_elem.{}", typeName(storage));
    switch (random().between(0, 3)) {
      case 0: out_.emit(store, {array, index, invariant}); break;
      case 1: out_.emit(store, {array, index, out_.compute(load, {other, shifted})}); break;
      case 2: define(kindIn(storage), load, {other, shifted}); break;
      default: break;
    }
    if (random().percent(70)) nestedStatements();
  });
}

// The list may be a ring, so a counter ends the walk too.
void FunctionGenerator::listLoop() {
  constexpr int kTrips = 6;
  if (!affords(int64_t{kTrips} * kUsualBodySize)) return;
  const Merge header = newMerge("walk", 2);
  const Merge exit = newMerge("exit", 1);
  const std::string inside = out_.newLabel("body");
  const std::string link = anyField("Node", Type::Ref);
  const Operand first = pick(kOptionalNode);
  const size_t start = state_.scope.size();
  const llvm::SaveAndRestore repeats(repeats_, repeats_ * kTrips);

  out_.emit("jump", {edgeTo(header, start, {first, "0"})});
  const Operands carried = enter(header, {Type::Ref, Type::I32});
  out_.emit("branch", {out_.compute("cmp.ne", {carried[0], "null"}), inside, edgeTo(exit, start)});
  out_.begin(inside);
  state_.scope.push_back({carried[0], kNode, false});
  const Operand rest = out_.compute("load " + link, {carried[0]});
  nestedStatements();
  const Operand steps = out_.compute("add", {carried[1], "1"});
  out_.emit("branch", {out_.compute("cmp.lt", {steps, fmt::to_string(kTrips)}),
                       edgeTo(header, start, {rest, steps}), edgeTo(exit, state_.scope.size())});
  state_.scope.resize(start);
  enter(exit);
}

// A ring of blocks that can be entered at two of them.
void FunctionGenerator::irreducibleLoop() {
  const int trips = random().between(2, 9);
  if (!affords(int64_t{trips} * kUsualBodySize)) return;
  std::vector<Merge> ring(random().between(2, 3));
  for (Merge& block : ring) block = newMerge("ring", 2);
  const Merge exit = newMerge("exit", 2);
  const Operand side = condition();
  const size_t start = state_.scope.size();
  const llvm::SaveAndRestore repeats(repeats_, repeats_ * trips);

  out_.emit("branch", {side, edgeTo(ring[0], start, {"0"}), edgeTo(ring[1], start, {"0"})});
  for (size_t i = 0; i < ring.size(); ++i) {
    const Operand steps = out_.compute("add", {enter(ring[i], {Type::I32}).front(), "1"});
    nestedStatements();
    const std::string next = edgeTo(ring[(i + 1) % ring.size()], start, {steps});
    if (i == 0 || random().percent(50)) {
      out_.emit("branch", {out_.compute("cmp.lt", {steps, fmt::to_string(trips)}), next,
                           edgeTo(exit, state_.scope.size())});
    } else {
      out_.emit("jump", {next});
    }
    state_.scope.resize(start);
  }
  enter(exit);
}

}  // namespace weir::fuzz
