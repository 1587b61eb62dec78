// Calls, and their devirtualisation.
//
// A virtual or interface call looks the receiver's tag up in a table for that method. Optimised
// code first tests for what it expects, from the classes that have objects so far or from the
// profile, and calls that directly, so that Weir can inline it. All else takes the table, or a side
// exit if the profile has never seen it.
// No test relies on what is loaded, so a later class needs no code to be patched or thrown away.
#include "examples/jvm/translate/emitter.h"
#include "examples/jvm/translate/substitutes.h"

namespace weir::jvm {
namespace {

std::vector<Value> valuesOf(Operands operands) {
  std::vector<Value> values;
  for (const Operand& operand : operands) values.push_back(operand.value);
  return values;
}

std::vector<Operand> withReceiverOf(const Class& type, Operands arguments) {
  std::vector<Operand> typed(arguments.begin(), arguments.end());
  typed[0].className = type.name;
  return typed;
}

// What the call runs on every object so far, if that is one method.
Method* findOnlyTarget(Method& resolved, const Class& bound) {
  Method* only = nullptr;
  for (Class* type : bound.instantiated) {
    Method* target = type->select(resolved);
    if (target == nullptr || (only != nullptr && target != only)) return nullptr;
    only = target;
  }
  return only;
}

}  // namespace

jit::CallOptions Emitter::callOptions() const {
  if (tryRange == nullptr) return {};
  return {.handler = tryRange->dispatch};
}

Value Emitter::invoke(Method& method, Operands arguments) {
  if (const Substitute* substitute = findSubstitute(method)) {
    const bool fitsHere = substitute->placement == Placement::Anywhere ||
                          (substitute->placement == Placement::OutsideTry && tryRange == nullptr);
    if (fitsHere) return substitute->emit(*this, {method, arguments});
  } else if (!isProfiling() && !method.member.code.empty()) {
    // Weir does not inline a call that has a handler.
    Body* copy =
        tryRange == nullptr ? unit.copyToInline(entryFor(method, arguments), body, site) : nullptr;
    if (copy != nullptr) return callCopy(*copy, arguments);
    if (const jit::Function function = unit.functionFor(method)) {
      return call(function, valuesOf(arguments), callOptions());
    }
  }
  return invokeOutOfLine(method, arguments);
}

// A side exit in inlined code must finish this frame too.
Value Emitter::callCopy(Body& copy, Operands arguments) {
  jit::CallOptions options;
  if (body.mayExit && frameAt && !copy.entry.method->profile.empty()) {
    if (const auto frame = frameAt(Moment::AfterCall)) options.state = {*frame};
  }
  copy.mayExit = !options.state.empty();
  return call(copy.function, valuesOf(arguments), options);
}

// A copy serves one call, so it may rely on all that is known about the arguments.
Entry Emitter::entryFor(Method& method, Operands arguments) {
  Entry entry = Entry::atStart(method, Tier::Optimised);
  for (size_t nth = 0; nth < arguments.size(); ++nth) {
    const Class* given = knownClass(arguments[nth]);
    const Class* declared = unit.classes.tryLoad(entry.frame[nth].className);
    if (given != nullptr && declared != nullptr && given->isSubtypeOf(*declared)) {
      entry.frame[nth].className = given->name;
    }
  }
  return entry;
}

Value Emitter::invokeOutOfLine(Method& method, Operands arguments) {
  return call(externOf(method), valuesOf(arguments), callOptions());
}

Value Emitter::invokeDirect(Method& method, Operands arguments) {
  guardNull(arguments[0]);
  if (!arguments[0].isNonNull) emit(Op::CheckNull, {arguments[0].value});
  return invoke(method, arguments);
}

Value Emitter::invokeVirtual(Method& resolved, Class& named, Operands arguments) {
  if (resolved.is(kPrivate | kFinal)) return invokeDirect(resolved, arguments);
  Class* bound = knownClass(arguments[0]);
  if (bound == nullptr || !bound->isSubtypeOf(named)) bound = &named;
  if (bound->is(kFinal) || bound->element != nullptr) {
    Method* target = bound->select(resolved);
    if (target != nullptr) return invokeDirect(*target, withReceiverOf(*bound, arguments));
  }

  guardNull(arguments[0]);
  const Value tag = observeTag(arguments[0].value);
  std::vector<Guess> guesses = guessClasses(*bound);
  std::erase_if(guesses, [&](const Guess& guess) { return !guess.type->select(resolved); });
  // One test of the tag is cheaper than one of the table's entry, and that is cheaper than two.
  Method* only = isProfiling() || guesses.size() == 1 ? nullptr : findOnlyTarget(resolved, *bound);
  if (only != nullptr) guesses.clear();
  return dispatch(resolved, tag, guesses, only, arguments);
}

Value Emitter::dispatch(Method& resolved, Value tag, std::span<const Guess> guesses,
                        Method* onlyTarget, Operands arguments) {
  const bool hasValue = resolved.result != Type::Void;
  const Block done = hasValue ? newBlock({resolved.result}) : newBlock();
  const auto finish = [&](Value result) { jump(hasValue ? Destination(done, {result}) : done); };
  for (const Guess& guess : guesses) {
    when(hasTag(tag, *guess.type), guess.hints, [&] {
      finish(invoke(*guess.type->select(resolved), withReceiverOf(*guess.type, arguments)));
    });
  }
  if (!hasSeenOnly(guesses) || !tryToExit(site)) {
    unit.imports.dispatchTables.insert(&resolved);
    const Value target = lookUp(dispatchTableName(resolved), Type::Ptr, tag);
    if (onlyTarget != nullptr) {
      when(equal(target, address(externOf(*onlyTarget))), kUsually,
           [&] { finish(invoke(*onlyTarget, arguments)); });
    }
    if (onlyTarget == nullptr || !tryToExit(site)) {
      finish(callIndirect(jit::Callee::Compiled, resolved.result, target, valuesOf(arguments),
                          callOptions()));
    }
  }
  switchTo(done);
  return hasValue ? parameter(done, 0) : Value();
}

bool Emitter::hasSeenOnly(std::span<const Guess> guesses) const {
  if (site == nullptr) return false;
  uint64_t covered = 0;
  for (const Guess& guess : guesses) {
    for (const size_t index : {0, 1})
      covered += site->tags[index] == guess.type->tag ? site->counts[index] : 0;
  }
  return covered == site->total();
}

}  // namespace weir::jvm
