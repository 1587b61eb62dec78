#include "examples/jvm/translate/translator.h"

#include "examples/jvm/classfile/error.h"
#include "examples/jvm/translate/substitutes.h"

namespace weir::jvm {
namespace {

void emitSubstitute(Emitter& b, const Substitute& substitute) {
  std::vector<Operand> parameters;
  for (const Slot& slot : b.body.entry.frame) {
    parameters.push_back({b.parameter(parameters.size()), slot.className});
  }
  const Value result = substitute.emit(b, {*b.body.entry.method, parameters, true});
  if (!b.isTerminated()) b.ret(result);
}

}  // namespace

Unit translate(ClassLoader& classes, const jit::Engine& engine, Entry root,
               const UnitOptions& options) {
  const Method& method = *root.method;
  const Substitute* substitute = options.ignoresSubstitute ? nullptr : findSubstitute(method);
  if (substitute == nullptr && method.member.code.empty()) {
    if (method.is(kAbstract)) throw Error("{} is abstract", method.javaName());
    throw Error("native code is out of scope: {}", method.javaName());
  }
  if (substitute != nullptr || options.hotAfter == 0) root.tier = Tier::Optimised;

  Unit unit(classes, engine, root, options);
  for (size_t index = 0; index < unit.bodies.size(); ++index) {
    Emitter emitter(unit, unit.bodies[index]);
    if (index == 0 && substitute != nullptr) {
      emitSubstitute(emitter, *substitute);
    } else {
      Translator(emitter).run();
    }
    check(emitter.finish());
  }
  return unit;
}

Translator::Translator(Emitter& emitter)
    : b_(emitter),
      method_(*emitter.body.entry.method),
      code_(decode(*method_.owner.file, method_.member)),
      edgeCounts_(code_.instructions.size()),
      isHeader_(code_.instructions.size()),
      storeCounts_(method_.member.localCount) {}

void Translator::run() {
  survey();
  if (b_.isProfiling()) method_.profile.resize(code_.instructions.size());
  frame_.locals.resize(method_.member.localCount);
  const Entry& entry = b_.body.entry;
  for (size_t nth = 0; nth < entry.frame.size(); ++nth) {
    const Slot& slot = entry.frame[nth];
    const bool isThis = slot.index == 0 && !method_.is(kStatic) && storeCounts_[0] == 1;
    if (slot.index < frame_.locals.size()) {
      store(slot.index, {b_.parameter(nth), slot.className, isThis});
    } else {
      push({b_.parameter(nth)});
    }
  }
  b_.frameAt = [this](Emitter::Moment moment) { return frameAt(moment); };
  b_.jump(edgeTo(entry.resumesAt.value_or(0)));
  while (!pending_.empty()) translateBlock(pending_.extract(pending_.begin()).value());
}

void Translator::survey() {
  ++edgeCounts_[b_.body.entry.resumesAt.value_or(0)];
  isHeader_[0] = true;
  for (const Slot& slot : Entry::atStart(method_, Tier::Optimised).frame)
    ++storeCounts_[slot.index];
  for (const Handler& handler : code_.handlers) edgeCounts_[handler.target] += 2;
  for (uint32_t index = 0; index < code_.instructions.size(); ++index) {
    const Instruction& instruction = code_.instructions[index];
    if (instruction.action == Action::Store) ++storeCounts_[instruction.local];
    if (instruction.fallsThrough()) ++edgeCounts_[index + 1];
    for (const uint32_t target : instruction.targets) {
      ++edgeCounts_[target];
      if (target <= index) isHeader_[target] = true;
    }
  }
}

void Translator::translateBlock(uint32_t start) {
  b_.switchTo(targets_[start].block);
  frame_ = std::move(targets_[start].frame);
  if (isHeader_[start] && b_.isProfiling()) leaveIfHot(start);
  for (index_ = start; !b_.isTerminated();) {
    const Instruction& instruction = code_.instructions[index_];
    b_.setLine(instruction.offset);
    b_.tryRange = tryRangeAt(index_);
    b_.site = siteAt(index_);
    indexBefore_ = index_;
    if (b_.body.mayExit) stackBefore_ = frame_.stack;
    try {
      translateInstruction(instruction);
    } catch (const Error& error) {
      ++b_.body.deferredErrors;
      b_.fail(fmt::format("{}, at offset {} of {}", error.what(), instruction.offset,
                          method_.javaName()));
    }
    if (!b_.isTerminated() && edgeCounts_[++index_] > 1) b_.jump(edgeTo(index_));
  }
}

// The first edge into a block fixes its frame. At a merge, what is known about a local holds only
// if a single instruction writes that local, since every value in it then comes from there.
Destination Translator::edgeTo(uint32_t index) {
  const bool isMerge = edgeCounts_[index] > 1;
  std::vector<Value> arguments;
  std::vector<Type> types;
  for (const Operand& operand : frame_.stack) {
    if (!isMerge || !operand.value) continue;
    arguments.push_back(operand.value);
    types.push_back(b_.typeOf(operand.value));
  }
  const auto [place, isNew] = targets_.try_emplace(index);
  Target& target = place->second;
  if (isNew) {
    pending_.insert(index);
    target = {b_.newBlock(types, fmt::format("at{}", code_.instructions[index].offset)), frame_};
  }
  if (isNew && isMerge) {
    size_t nth = 0;
    for (Operand& operand : target.frame.stack) {
      if (operand.value) operand = {b_.parameter(target.block, nth++)};
    }
    for (size_t local = 0; local < storeCounts_.size(); ++local) {
      if (storeCounts_[local] != 1) target.frame.locals[local] = {};
    }
  }
  return {target.block, arguments};
}

// Instructions under the same handlers share a block that picks among them.
const TryRange* Translator::tryRangeAt(uint32_t index) {
  std::vector<const Handler*> handlers;
  for (const Handler& handler : code_.handlers) {
    if (handler.covers(index)) handlers.push_back(&handler);
  }
  if (handlers.empty()) return nullptr;
  const auto [place, isNew] = tryRanges_.try_emplace(handlers);
  TryRange& range = place->second;
  if (!isNew) return &range;

  const Block resumed = b_.currentBlock();
  range.dispatch = b_.newBlock({Type::Ref});
  b_.switchTo(range.dispatch);
  const Value exception = b_.parameter(range.dispatch, 0);
  std::vector<Operand> stack = std::exchange(frame_.stack, {{exception}});
  for (const Handler* handler : handlers) {
    // A class that cannot be loaded has no objects to catch.
    Class* type =
        b_.unit.classes.tryLoad(handler->className.empty() ? kThrowable : handler->className);
    if (type == nullptr) continue;
    range.caught.push_back(type);

    b_.when(b_.isSubtype(b_.tagOf(exception), *type), {},
            [&] { b_.jump(edgeTo(handler->target)); });
  }
  b_.throwException(exception, jit::Checks::Off);
  frame_.stack = std::move(stack);
  b_.switchTo(resumed);
  return &range;
}

// Moves on to the next instruction if all that it does is branch on this one's result.
const Instruction* Translator::takeTestOfResult() {
  const Instruction& next = code_.instructions[index_ + 1];
  if (next.action != Action::IfZero || next.type != Type::I32 || edgeCounts_[index_ + 1] > 1) {
    return nullptr;
  }
  ++index_;
  return &next;
}

jit::Variable Translator::variable(uint32_t local, Type type) {
  jit::Variable& found = variables_[{local, type}];
  if (!found) found = b_.newVariable(type);
  return found;
}

Operand Translator::load(uint32_t local, Type type) {
  Operand operand = frame_.locals[local];
  operand.value = b_.get(variable(local, type));
  return operand;
}

void Translator::store(uint32_t local, const Operand& operand) {
  b_.set(variable(local, b_.typeOf(operand.value)), operand.value);
  frame_.locals[local] = operand;
}

void Translator::push(const Operand& operand) {
  frame_.stack.push_back(operand);
  if (slotCount(b_.typeOf(operand.value)) == 2) frame_.stack.emplace_back();
}

Operand Translator::pop(Type type) {
  const auto place = fromTop(slotCount(type));
  const Operand operand = *place;
  if (b_.typeOf(operand.value) != type) throw Error("an operand is not of type {}", typeName(type));
  frame_.stack.erase(place, frame_.stack.end());
  return operand;
}

std::vector<Operand>::iterator Translator::fromTop(size_t slots) {
  if (slots > frame_.stack.size()) throw Error("the operand stack underflows");
  return frame_.stack.end() - static_cast<ptrdiff_t>(slots);
}

}  // namespace weir::jvm
