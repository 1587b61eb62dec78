// Statements that call, throw, catch and take side exits. They rely on the host of
// runtime/execution/host.h for their externs, and to resume their exits.
#include <algorithm>

#include <fmt/format.h>

#include "tests/fuzz/generator/function_generator.h"

namespace weir::fuzz {
namespace {

constexpr int kMostSelfCalls = 2;
constexpr Kind kPtr = Kind::scalar(Type::Ptr);

std::vector<Kind> allParametersOf(const Callee& callee) {
  std::vector<Kind> kinds = {kNode, kI64};
  if (callee.isRecursive) kinds.push_back(kI32);
  kinds.insert(kinds.end(), callee.parameters.begin(), callee.parameters.end());
  return kinds;
}

std::vector<Kind> withThread(std::vector<Kind> kinds) {
  kinds.insert(kinds.begin(), kPtr);
  return kinds;
}

std::string declareExtern(const std::string& name, const std::vector<Kind>& parameters,
                          const std::optional<Kind>& result, std::string_view attribute = {}) {
  Operands types;
  for (const Kind kind : parameters) types.emplace_back(typeName(kind.valueType()));
  return fmt::format("extern @{}{} {}\n", applied(name, types), arrowTo(result), attribute);
}

std::string declareAddress(const std::string& name) {
  return fmt::format("global @weir_address_of_{}: ptr const\n", name);
}

}  // namespace

std::string FunctionGenerator::routesTo(const Callee& callee) {
  if (callee.isPrivate()) return "";
  const std::vector<Kind> kinds = allParametersOf(callee);
  const std::string late = declareExtern("weir_late_" + callee.name, kinds, callee.result);
  if (callee.mayTrap) return late;
  const std::string callback = "weir_callback_" + callee.name;
  return late + declareExtern(callback, withThread(kinds), callee.result) +
         declareAddress(callback);
}

std::string FunctionGenerator::declareChecksum(const Callee& checksum) {
  return declareExtern(checksum.name, checksum.parameters, checksum.result, checksum.attribute) +
         declareAddress(checksum.name);
}

std::optional<Callee> FunctionGenerator::affordableCallee(const std::vector<Callee>& callees) {
  if (callees.empty()) return std::nullopt;
  Callee callee = random().among(callees);
  if (!affords(callee.cost) || (callee.mayTrap && !self_->mayTrap)) return std::nullopt;
  state_.cost += repeats_ * callee.cost;
  return callee;
}

Operands FunctionGenerator::argumentsFor(const Callee& callee, const Operand& depth) {
  Operands arguments = {"%root", random().percent(50) ? state_.hash : pickOrLiteral(kI64)};
  if (callee.isRecursive) arguments.push_back(depth);
  for (const Kind kind : callee.parameters) arguments.push_back(pickOrLiteral(kind));
  return arguments;
}

std::string FunctionGenerator::callThrough(const Operand& target, const Callee& callee,
                                           Operands arguments, const std::vector<Kind>& kinds) {
  // No signature gives a literal its type.
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].starts_with('%')) continue;
    arguments[i] = fmt::format("const.{} {}", typeName(kinds[i].valueType()), arguments[i]);
  }
  return fmt::format("call_indirect{}{} {}", callee.result ? "." : "",
                     callee.result ? typeName(callee.result->valueType()) : "",
                     applied(target, arguments));
}

std::string FunctionGenerator::anyRouteTo(const Callee& callee, Operands arguments) {
  std::string name = callee.name;
  if (!plan_.isAdversarial() || random().percent(40)) return "call @" + applied(name, arguments);
  std::vector<Kind> kinds = allParametersOf(callee);
  // An exception that passes through C counts as thrown by the call.
  if (!callee.isPrivate() && !callee.mayTrap && mayLeave_ && random().percent(70)) {
    name = "weir_callback_" + name;
    arguments.insert(arguments.begin(), out_.compute("thread"));
    kinds = withThread(kinds);
    if (random().percent(30)) {
      const Operand target = out_.compute("load_global @weir_address_of_" + name);
      return callThrough(target, callee, arguments, kinds) + ", host";
    }
  } else if (!callee.isPrivate() && random().percent(50)) {
    name = "weir_late_" + name;
  }
  if (name != callee.name && random().percent(60)) return "call @" + applied(name, arguments);
  Operand target = out_.compute("address @" + name);
  if (random().percent(50)) {  // Hides the target from the optimizer.
    out_.emit("store_global", {"@target", target});
    safepoint();
    out_.emit("fence");
    target = out_.compute("load_global @target");
  }
  return callThrough(target, callee, arguments, kinds);
}

void FunctionGenerator::emitCall(const std::optional<Kind>& result,
                                 const std::string& instruction) {
  if (result) {
    define(*result, instruction);
  } else {
    out_.emit(instruction);
  }
}

void FunctionGenerator::emitCatchingCall(const std::optional<Kind>& result,
                                         const std::string& instruction) {
  const bool mayBeZero = !result || result->form == Kind::Form::Scalar || result == kOptionalNode;
  if (mayBeZero && random().percent(40)) {
    emitCall(result, instruction + ", catches");
    define(kOptionalNode, "caught");
    return;
  }
  const std::string handler = out_.newLabel("handler");
  const Merge merge = newMerge("join", 2);
  const Operand hash = state_.hash;
  const size_t start = state_.scope.size();
  emitCall(result, fmt::format("{}, catch {}", instruction, handler));
  out_.emit("jump", {edgeTo(merge, start)});
  state_.scope.resize(start);
  state_.hash = hash;

  const Operand exception = out_.begin(handler, {Type::Ref}).front();
  absorb(kNode, exception);
  state_.scope.push_back({exception, kNode, true});
  if (random().percent(30)) storeFields();
  out_.emit("jump", {edgeTo(merge, start)});
  state_.scope.resize(start);
  enter(merge);
}

void FunctionGenerator::call() {
  const auto callWith = [this](const Callee& callee, const Operand& depth) {
    const std::string instruction = anyRouteTo(callee, argumentsFor(callee, depth));
    if (plan_.isAdversarial() && random().percent(45)) {
      emitCatchingCall(callee.result, instruction);
    } else {
      emitCall(callee.result, instruction);
    }
  };
  if (self_->isRecursive && repeats_ == 1 && state_.selfCalls < kMostSelfCalls) {
    ++state_.selfCalls;
    when(out_.compute("cmp.gt", {"%depth", "0"}),
         [&] { callWith(*self_, out_.compute("sub", {"%depth", "1"})); });
  } else if (const std::optional<Callee> callee = affordableCallee(plan_.callees)) {
    callWith(*callee, fmt::to_string(random().between(0, kMostDepth)));
  }
}

void FunctionGenerator::callChecksum() {
  if (takesRisk() && random().percent(30)) {
    emitCatchingCall(std::nullopt, "call " + applied("@weir_late_missing", {pick(kNode)}));
    return;
  }
  const Callee checksum = random().among(plan_.checksums);
  Operands arguments;
  for (const Kind kind : checksum.parameters) arguments.push_back(pickOrLiteral(kind));
  std::string instruction = "call @" + applied(checksum.name, arguments);
  if (random().percent(25)) {
    const Operand target = out_.compute("load_global @weir_address_of_" + checksum.name);
    instruction = callThrough(target, checksum, arguments, checksum.parameters) +
                  random().among({", leaf", ", host"});
  } else if (random().percent(20)) {
    const Operand target = out_.compute("address @" + checksum.name);
    instruction = callThrough(target, checksum, arguments, checksum.parameters);
  }
  emitCall(checksum.result, instruction);
}

void FunctionGenerator::raise() {
  // Nothing catches what `@body` throws, and the rest of it would go untested.
  const bool isBody = self_->name == "body";
  if (!mayLeave_ || (isBody && random().percent(80))) return;
  rarely(isBody || repeats_ > 1 ? "0x1f0" : "0x30", [this] {
    absorbUnused(0);
    if (mayTrap_ && random().percent(3 * plan_.riskPercent)) {
      out_.emit("unreachable");
    } else {
      out_.emit("throw", {pickObject()});
    }
  });
}

/// Gives the values of a new frame, whose resumer is then the last.
Operands FunctionGenerator::newFrame(const std::optional<Kind>& innerResult) {
  Callee resumer{.name = fmt::format("resume_{}", plan_.nextFrame + resumers_.size()),
                 .parameters = anyKinds(random().percent(15) ? 24 : 4),
                 .result = self_->result,
                 .attribute = "noinline",
                 .mayTrap = false,
                 .innerResult = innerResult};
  Operands values = {"%root", state_.hash};
  for (const Kind kind : resumer.parameters) {
    const Operand value = pickOrLiteral(kind);
    values.push_back(value.starts_with('%')
                         ? value
                         : fmt::format("const.{} {}", typeName(kind.valueType()), value));
  }
  resumers_.push_back(std::move(resumer));
  return values;
}

std::string FunctionGenerator::lastFrameId() const {
  return fmt::to_string(plan_.nextFrame + resumers_.size() - 1);
}

void FunctionGenerator::guard() {
  constexpr size_t kMostGuards = 4;
  if (!mayExit() || resumers_.size() >= kMostGuards) return;
  const bool isRare = self_->name == "body" || repeats_ > 1;
  const Operand bits =
      out_.compute("and", {state_.hash, isRare ? "0x1f00" : random().among({"0x100", "0x300"})});
  const Operand holds = out_.compute("cmp.ne", {bits, "256"});
  const std::vector<Value> scope = state_.scope;  // A use in an exit hardly counts as one.
  const Operands values = newFrame(std::nullopt);
  state_.scope = scope;
  out_.emit("guard", {holds, applied(lastFrameId(), values)});
}

// All that follows the call is its frame's resumer, so inlining cannot change the result.
bool FunctionGenerator::finishWithState() {
  std::vector<Callee> exiting;
  std::ranges::copy_if(plan_.callees, std::back_inserter(exiting), &Callee::hasExits);
  const std::optional<Callee> callee = affordableCallee(exiting);
  if (!callee) return false;
  const Operands arguments = argumentsFor(*callee, "1");
  absorbUnused(0);
  Operands values = newFrame(callee->result);
  const std::string inner = fmt::format("call @{}, state {}", applied(callee->name, arguments),
                                        applied(lastFrameId(), values));
  if (callee->result) {
    values.insert(values.begin(), out_.compute(inner));
  } else {
    out_.emit(inner);
  }
  const std::string rest = "call @" + applied(resumers_.back().name, values);
  if (self_->result) {
    out_.emit("return", {out_.compute(rest)});
  } else {
    out_.emit(rest);
    out_.emit("return");
  }
  return true;
}

}  // namespace weir::fuzz
