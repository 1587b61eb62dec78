#include "tests/fuzz/generator/function_generator.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/format.h>

namespace weir::fuzz {
namespace {

constexpr int kMostNesting = 4;
constexpr int kMostNestedSize = 120;
constexpr int kMostRecursiveCalls = (1 << (kMostDepth + 1)) - 1;

}  // namespace

const std::vector<FunctionGenerator::Statement>& FunctionGenerator::statementTable() {
  using Self = FunctionGenerator;
  // What it generates, its weights in typical and adversarial code, whether it uses the heap,
  // whether it nests.
  static const std::vector<Statement> kTable = {
      {&Self::arithmetic, 60, 14, false, false},
      {&Self::division, 1, 4, false, false},
      {&Self::conversion, 4, 6, false, false},
      {&Self::selection, 3, 4, false, false},
      {&Self::call, 5, 14, false, false},
      {&Self::safepoint, 0, 4, false, false},
      {&Self::loadField, 30, 11, true, false},
      {&Self::storeFields, 14, 7, true, false},
      {&Self::loadElement, 8, 6, true, false},
      {&Self::storeElement, 6, 5, true, false},
      {&Self::allocate, 3, 4, true, false},
      {&Self::storeRoot, 1, 4, true, false},
      {&Self::atomic, 0, 4, true, false},
      {&Self::weakAccess, 0, 4, true, false},
      {&Self::fill, 0, 4, true, false},
      {&Self::copy, 0, 4, true, false},
      {&Self::diamond, 10, 6, false, true},
      {&Self::nullGuard, 4, 5, true, true},
      {&Self::earlyExit, 1, 4, false, true},
      {&Self::flagCheck, 0, 4, true, true},
      {&Self::countedLoop, 2, 4, false, true},
      {&Self::arrayLoop, 2, 4, true, true},
      {&Self::listLoop, 1, 4, true, true},
      {&Self::irreducibleLoop, 0, 4, false, true},
      {&Self::pressure, 0, 4, false, true},
      {&Self::bitOperation, 0, 12, false, false},
      {&Self::atomicUpdate, 0, 6, true, false},
      {&Self::typeTest, 0, 4, true, true},
      {&Self::accessGlobal, 0, 6, true, false},
      {&Self::multiway, 0, 5, false, true},
      {&Self::callChecksum, 0, 4, false, false},
      {&Self::raise, 0, 5, true, true},
      {&Self::guard, 0, 7, false, false},
      {&Self::withBox, 0, 4, true, true},
      {&Self::useBox, 0, 10, true, false},
      {&Self::columnLoop, 0, 3, true, true},
      {&Self::strideLoop, 0, 2, true, true},
      {&Self::testedDivision, 0, 2, false, true},
      {&Self::overwriteAcrossTrap, 0, 2, true, false},
      {&Self::loopWithLinearExit, 0, 2, false, true},
      {&Self::decidedMerge, 0, 2, false, true},
  };
  return kTable;
}

// Each adversarial program leaves some statements out and favours others, which finds more than
// one even mix would.
std::vector<int> FunctionGenerator::chooseWeights(Style style, Random& random) {
  std::vector<int> weights;
  for (const Statement& statement : statementTable()) {
    int weight = statement.typicalWeight;
    if (style == Style::Adversarial)
      weight = statement.adversarialWeight * random.among({0, 1, 1, 2, 5});
    weights.push_back(style == Style::BarrierFree && statement.usesHeap ? 0 : weight);
  }
  ++weights.front();  // Some statement must always be possible.
  return weights;
}

std::string FunctionGenerator::function(Callee& self, int size) {
  self_ = &self;
  Operands parameters = {"%root: ref", "%seed: i64"};
  if (self.isRecursive) parameters.emplace_back("%depth: i32");
  if (self.innerResult) {
    parameters.insert(parameters.begin(),
                      fmt::format("%inner: {}", typeName(self.innerResult->valueType())));
    state_.scope.push_back({"%inner", *self.innerResult, false});
  }
  mayTrap_ = self.mayTrap;
  state_.hash = "%seed";
  state_.scope.push_back({"%seed", kI64, true});
  for (const Kind kind : self.parameters) {
    state_.scope.push_back({out_.newValue(), kind, false});
    parameters.push_back(
        fmt::format("{}: {}", state_.scope.back().name, typeName(kind.valueType())));
  }
  out_.open(fmt::format("@{}{}{}{}", applied(self.name, parameters), arrowTo(self.result),
                        self.attribute.empty() ? "" : " ", self.attribute));
  // The host is below such a function, perhaps with references of its own that must then move.
  if (!self.mayTrap && random().percent(60)) safepoint();
  // Values live for a stretch of a long function, not for all of it.
  while (out_.instructionCount() < size) {
    const size_t start = state_.scope.size();
    statements(std::min(size - out_.instructionCount(), kMostNestedSize));
    absorbUnused(start);
    state_.scope.resize(std::min(state_.scope.size(), start + (start < 12 ? 3 : 0)));
  }
  finish();
  self.hasExits = !resumers_.empty();
  self.cost = (state_.cost + size) * (self.isRecursive ? kMostRecursiveCalls : 1);
  return out_.close();
}

Operand FunctionGenerator::define(Kind kind, std::string_view instruction,
                                  const Operands& operands) {
  state_.scope.push_back({out_.compute(instruction, operands), kind, false});
  return state_.scope.back().name;
}

// Favours what is recent and what is unused, so that values form chains.
std::optional<Operand> FunctionGenerator::find(Kind kind) {
  Value* found = nullptr;
  for (auto value = state_.scope.rbegin(); value != state_.scope.rend(); ++value) {
    if (value->kind != kind && (kind != kOptionalNode || value->kind != kNode)) continue;
    found = &*value;
    if (random().percent(value->isUsed ? 25 : 80)) break;
  }
  if (found == nullptr) return std::nullopt;
  found->isUsed = true;
  return found->name;
}

Operand FunctionGenerator::pick(Kind kind) {
  if (kind.form == Kind::Form::Scalar || random().percent(85)) {
    if (std::optional<Operand> found = find(kind)) return *std::move(found);
  }
  state_.scope.push_back({create(kind), kind, true});
  return state_.scope.back().name;
}

Operand FunctionGenerator::create(Kind kind) {
  if (kind.form != Kind::Form::Scalar) return createReference(kind);
  return kind == kBool ? condition() : convertFromI64(kind.type, state_.hash);
}

Kind FunctionGenerator::anyKind() {
  if (plan_.usesHeap() && random().percent(40)) {
    return random().among({kNode, kNode, kOptionalNode, Kind::arrayOf(anyStorage())});
  }
  if (plan_.isAdversarial() && random().percent(10)) {
    return Kind::scalar(random().among({Type::Bool, Type::Bool, Type::Ptr}));
  }
  return Kind::scalar(anyNumber());
}

std::vector<Kind> FunctionGenerator::anyKinds(int most) {
  std::vector<Kind> kinds(random().between(0, most));
  for (Kind& kind : kinds) kind = anyKind();
  return kinds;
}

void FunctionGenerator::absorb(Kind kind, const Operand& value) {
  Operand bits;
  switch (kind.form) {
    case Kind::Form::Scalar: bits = toI64(kind.type, value); break;
    case Kind::Form::Node: bits = out_.compute("load Node.id", {value}); break;
    case Kind::Form::OptionalNode:
      bits = toI64(Type::Bool, out_.compute("cmp.eq", {value, "null"}));
      break;
    case Kind::Form::Array: bits = toI64(Type::I32, out_.compute("length", {value})); break;
  }
  // Multiplying keeps two equal errors from cancelling.
  if (plan_.isAdversarial()) state_.hash = out_.compute("mul", {state_.hash, "31"});
  state_.hash = out_.compute(random().among({"add", "sub", "xor"}), {state_.hash, bits});
}

void FunctionGenerator::absorbUnused(size_t from) {
  for (size_t i = from; i < state_.scope.size(); ++i) {
    const Value& value = state_.scope[i];
    // A few dead values test their removal.
    if (value.isUsed || (plan_.isAdversarial() && random().percent(10))) continue;
    absorb(value.kind, value.name);
  }
}

void FunctionGenerator::statements(int size) {
  const int outerEnd = std::exchange(end_, out_.instructionCount() + size);
  const int total = std::accumulate(plan_.weights.begin(), plan_.weights.end(), 0);
  while (out_.instructionCount() < end_) {
    size_t row = 0;
    for (int rest = random().between(0, total - 1); rest >= plan_.weights[row]; ++row) {
      rest -= plan_.weights[row];
    }
    const Statement& statement = statementTable()[row];
    if (statement.nests && nesting_ >= kMostNesting) continue;
    const int before = out_.instructionCount();
    nesting_ += statement.nests ? 1 : 0;
    (this->*statement.generate)();
    nesting_ -= statement.nests ? 1 : 0;
    if (!statement.nests) state_.cost += repeats_ * (out_.instructionCount() - before);
  }
  end_ = outerEnd;
}

void FunctionGenerator::nestedStatements() {
  const int most = std::max(end_ - out_.instructionCount(), 2) / 2;
  statements(random().between(1, random().percent(50) ? std::min(most, 6) : most));
}

// Returns from the function, and leaves the scope as it was.
void FunctionGenerator::finish() {
  const std::vector<Value> scope = state_.scope;
  if (mayExit() && random().percent(60) && finishWithState()) {
    state_.scope = scope;
    return;
  }
  const bool returnsHash = self_->result == kI64;
  Operands result;
  if (self_->result && !returnsHash) result = {pickOrLiteral(*self_->result)};
  absorbUnused(0);
  if (returnsHash) {
    result = {state_.hash};
  } else {
    const Operand total = out_.compute("load Root.total", {"%root"});
    out_.emit("store Root.total", {"%root", out_.compute("add", {total, state_.hash})});
  }
  out_.emit("return", result);
  state_.scope = scope;
}

// More values than there are registers, all live across other statements. They come from the heap,
// or from one another, so that the scheduler cannot sink them to their uses.
void FunctionGenerator::pressure() {
  std::vector<Value> live;
  const Kind favourite = anyKind();
  for (int count = random().between(8, 20); count > 0; --count) {
    const Kind kind = random().percent(70) ? favourite : anyKind();
    const Operand value = create(kind);
    absorb(kind, value);
    live.push_back({value, kind, true});
  }
  state_.scope.insert(state_.scope.end(), live.begin(), live.end());
  statements(random().between(2, 20));
  for (const Value& value : live) absorb(value.kind, value.name);
}

}  // namespace weir::fuzz
