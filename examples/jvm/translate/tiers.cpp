// Profiles, and the ways from one tier to the other.
//
// Profiling code hands the rest of its call to optimised code, at its start or at a loop, once the
// method is hot. Optimised code leaves out the edges that were never taken, and hands back through
// a side exit at the instruction that would take one. Profiling code runs that instruction again,
// and counts it, so the next optimised code has the edge.
#include "examples/jvm/translate/translator.h"

namespace weir::jvm {
namespace {

constexpr size_t kMaxParameters = 255;
// An edge that was never taken may yet be.
constexpr double kUnseenWeight = 0.125;

}  // namespace

Value Translator::count(uint32_t* counter, Value nth) {
  const jit::Address address{.base = b_.pointer(counter), .index = nth, .scale = sizeof(*counter)};
  const Value next = b_.add(b_.loadRaw(Type::I32, address), b_.i32(1));
  b_.storeRaw(Type::I32, address, next);
  return next;
}

Site* Translator::siteAt(uint32_t index) {
  return method_.profile.empty() ? nullptr : &method_.profile[index];
}

BranchHints Translator::hintsAt(uint32_t index) {
  const Site* site = siteAt(index);
  if (b_.isProfiling() || site == nullptr || site->total() == 0) return {};
  return {site->counts[1] + kUnseenWeight, site->counts[0] + kUnseenWeight};
}

void Translator::branchOn(Value condition) {
  if (b_.isProfiling())
    count(siteAt(index_)->counts.data(), b_.emit(Op::Zext, Type::I64, {condition}));
  const Destination taken = branchEdge(true);
  b_.branch(condition, taken, branchEdge(false), hintsAt(index_));
}

// Where the current branch leads if its condition holds, or if it does not.
Destination Translator::branchEdge(bool holds) {
  const uint32_t target = code_.instructions[index_].targets[holds ? 0 : 1];
  const Site* site = siteAt(index_);
  if (!b_.body.mayExit || site == nullptr || site->counts[holds ? 1 : 0] != 0)
    return edgeTo(target);
  const Block branching = b_.currentBlock();
  const Block unseen = b_.newBlock();
  b_.switchTo(unseen);
  if (!b_.tryToExit(site)) b_.jump(edgeTo(target));
  b_.switchTo(branching);
  return unseen;
}

void Translator::leaveIfHot(uint32_t header) {
  count(&method_.profile[header].visits, b_.i64(0));
  const Value heat = count(&method_.heat, b_.i64(0));
  const Value gained = b_.sub(heat, b_.loadRaw(Type::I32, {b_.pointer(&method_.heatBefore)}));
  const Entry entry = header == 0 && frame_.stack.empty()
                          ? Entry::atStart(method_, Tier::Optimised)
                          : entryAt(header, frame_.stack, Tier::Optimised);
  if (entry.frame.size() > kMaxParameters) return;
  const Value limit = b_.constant(Type::I32, b_.unit.options.hotAfter);
  b_.when(b_.compare(Condition::Ugt, gained, limit), kRarely,
          [&] { b_.ret(b_.call(b_.unit.externFor(entry), valuesFor(entry, frame_.stack))); });
}

std::optional<jit::FrameState> Translator::frameAt(Emitter::Moment moment) {
  const bool isBefore = moment == Emitter::Moment::Before;
  const std::vector<Operand>& stack = isBefore ? stackBefore_ : frame_.stack;
  Entry entry = entryAt(isBefore ? indexBefore_ : index_ + 1, stack, Tier::Profiling);
  if (entry.frame.size() >= kMaxParameters) return std::nullopt;
  jit::FrameState state{b_.unit.options.firstExit + b_.unit.exits.size(), valuesFor(entry, stack)};
  if (!isBefore) {
    const std::string_view descriptor = code_.instructions[index_].constant->descriptor;
    const Type result = loadedType(storageOf(parseMethodDescriptor(descriptor).result));
    const auto top = static_cast<uint32_t>(frame_.locals.size() + stack.size());
    if (result != Type::Void) entry.frame.push_back({top, result});
  }
  b_.unit.exits.push_back(std::move(entry));
  return state;
}

// Every frame at this instruction shares the entry, so what only an inlined copy knows is left out.
Entry Translator::entryAt(uint32_t index, const std::vector<Operand>& stack, Tier tier) {
  if (live_.empty()) live_ = liveLocals(code_, frame_.locals.size());
  Entry entry{&method_, tier, index};
  uint32_t slot = 0;
  for (const Type type : live_[index]) {
    const bool isKnown = b_.body.caller == nullptr && storeCounts_[slot] == 1;
    if (type != Type::Void)
      entry.frame.push_back({slot, type, isKnown ? frame_.locals[slot].className : ""});
    ++slot;
  }
  for (const Operand& operand : stack) {
    if (operand.value) entry.frame.push_back({slot, b_.typeOf(operand.value)});
    ++slot;
  }
  return entry;
}

std::vector<Value> Translator::valuesFor(const Entry& entry, const std::vector<Operand>& stack) {
  std::vector<Value> values;
  const size_t localCount = frame_.locals.size();
  for (const Slot& slot : entry.frame) {
    values.push_back(slot.index < localCount ? load(slot.index, slot.type).value
                                             : stack[slot.index - localCount].value);
  }
  return values;
}

}  // namespace weir::jvm
