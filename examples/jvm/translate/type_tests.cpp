// Casts, `instanceof` and the checks of array stores.
//
// A test against a final class compares the object's tag with a constant. Any other, be it against
// a class, an interface or an array class, loads one byte from that type's table. Optimised code
// first compares the tag with the one that it expects, which Weir can share among tests and calls.
#include "examples/jvm/translate/emitter.h"

namespace weir::jvm {
namespace {

// Guesses must cover all but this fraction of what a site has seen.
constexpr uint64_t kMissDivisor = 5;
// With these odds of passing, a test takes the object to be of the one class that would pass.
constexpr double kExpectedOdds = 100;

}  // namespace

Value Emitter::observeTag(Value object) {
  const Value tag = tagOf(object);
  if (isProfiling() && site != nullptr) {
    call(unit.module.addExtern(kRecordTag, {Type::Ptr, Type::I64}, Type::Void, {.isLeaf = true}),
         {pointer(site), tag});
  }
  return tag;
}

std::vector<Emitter::Guess> Emitter::guessClasses(const Class& bound) {
  if (isProfiling()) return {};
  if (bound.instantiated.size() == 1) return {{bound.instantiated[0], kUsually}};
  if (site == nullptr || site->counts[2] > site->total() / kMissDivisor) return {};
  std::vector<Guess> guesses;
  auto rest = static_cast<double>(site->total());
  const size_t likelier = site->counts[1] > site->counts[0] ? 1 : 0;
  for (const size_t index : {likelier, 1 - likelier}) {
    const double count = site->counts[index];
    if (count == 0) continue;
    rest -= count;
    guesses.push_back({&unit.classes.withTag(site->tags[index]),
                       rest == 0 ? kUsually : BranchHints{count, rest}});
  }
  return guesses;
}

bool Emitter::isKnownInstance(const Operand& operand, const Class& type) {
  if (type.name == kObject || operand.value == null()) return true;
  const Class* known = knownClass(operand);
  return known != nullptr && known->isSubtypeOf(type);
}

Value Emitter::isSubtype(Value tag, Class& type) {
  if (type.is(kFinal)) return hasTag(tag, type);
  unit.imports.subtypeTables.insert(&type);
  return lookUp(subtypeTableName(type), Type::Bool, tag);
}

void Emitter::branchIfInstance(Value object, Class& type, const Destination& yes,
                               const Destination& no, const BranchHints& hints) {
  const Value tag = type.is(kFinal) ? tagOf(object) : observeTag(object);
  const bool isExpected = hints.trueWeight > kExpectedOdds * hints.falseWeight;
  const std::vector<Guess> guesses = guessClasses(isExpected ? type : classNamed(kObject));
  if (guesses.size() == 1 && !type.is(kFinal)) {
    const auto [guess, odds] = guesses[0];
    when(hasTag(tag, *guess), odds,
         [&, fits = guess->isSubtypeOf(type)] { jump(fits ? yes : no); });
  }
  branch(isSubtype(tag, type), yes, no, hints);
}

void Emitter::checkInstance(const Operand& object, Class& type, std::string_view exception) {
  if (isKnownInstance(object, type)) return;
  const Block passed = newBlock();
  const Block failed = newBlock();
  if (!object.isNonNull) when(isNull(object.value), kSeldomNull, [&] { jump(passed); });
  branchIfInstance(object.value, type, passed, failed, kUsually);
  switchTo(failed);
  raiseNew(exception);
  switchTo(passed);
}

void Emitter::checkStore(const Operand& array, const Operand& element) {
  Class* declared = knownClass(array);
  if (declared == nullptr || declared->element == nullptr) declared = &classNamed(kObjectArray);
  if (declared->is(kFinal)) return checkInstance(element, *declared->element, kBadStore);
  if (element.value == null()) return;

  const Value arrayTag = observeTag(array.value);
  const std::vector<Guess> guesses = guessClasses(*declared);
  const Block done = newBlock();
  // Most arrays are of exactly their declared class, and then the element often needs no look.
  const Guess guess = guesses.empty() ? Guess{declared, {9, 1}} : guesses[0];
  when(hasTag(arrayTag, *guess.type), guess.hints, [&] {
    Site* const arraySite = std::exchange(site, nullptr);
    checkInstance(element, *guess.type->element, kBadStore);
    site = arraySite;
    jump(done);
  });
  when(isNull(element.value), kSeldomNull, [&] { jump(done); });
  const Value accepted = lookUp(kElementTables, Type::Ptr, arrayTag);
  require(loadRaw(Type::Bool, {.base = accepted, .index = tagOf(element.value)}), kBadStore);
  jump(done);
  switchTo(done);
}

}  // namespace weir::jvm
