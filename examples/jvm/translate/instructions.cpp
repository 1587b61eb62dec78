// What each instruction means. Weir's arithmetic follows Java's rules, so most take one line.
#include "examples/jvm/classfile/error.h"
#include "examples/jvm/translate/substitutes.h"
#include "examples/jvm/translate/translator.h"

namespace weir::jvm {
namespace {

bool holdsAgainstZero(Condition condition, int64_t nonZero) {
  if (isEquality(condition)) return condition == Condition::Ne;
  return (condition == Condition::Lt || condition == Condition::Le) == (nonZero < 0);
}

void expectStatic(const Member& member, bool isStatic) {
  if (((member.flags & kStatic) != 0) == isStatic) return;
  throw Error("{} is {}static", member.name, isStatic ? "not " : "");
}

}  // namespace

void Translator::translateInstruction(const Instruction& instruction) {
  using enum Action;
  const Type type = instruction.type;
  const auto named = [&]() -> Class& { return b_.classNamed(instruction.constant->text); };
  const auto popNonNull = [&] {
    const Operand object = pop(Type::Ref);
    b_.guardNull(object);
    return object.value;
  };
  switch (instruction.action) {
    case Nop: return;
    case Push: return push({b_.constant(type, instruction.value)});
    case PushConstant: return push(b_.literal(*instruction.constant));
    case Load: return push(load(instruction.local, type));
    case Store: return store(instruction.local, pop(type));
    case Increment: {
      const Value step = b_.constant(type, instruction.value);
      return store(instruction.local, {b_.add(load(instruction.local, type).value, step)});
    }
    case LoadElement: return loadElement(type);
    case StoreElement: return storeElement(type);
    case Length: return push({b_.length(popNonNull())});
    case Pop: frame_.stack.erase(fromTop(instruction.count), frame_.stack.end()); return;
    case Duplicate: {
      const std::vector<Operand> copy(fromTop(instruction.count), frame_.stack.end());
      frame_.stack.insert(fromTop(instruction.count + instruction.value), copy.begin(), copy.end());
      return;
    }
    case Swap: return std::iter_swap(fromTop(2), fromTop(1));
    case Negate: return push({b_.emit(Op::Neg, {pop(type).value})});
    case Binary: return binary(instruction);
    case Convert: return convert(instruction);
    case Compare: return compare(instruction);
    case If:
    case IfZero: {
      const Value right = instruction.action == If ? pop(type).value : b_.constant(type, 0);
      return branchOn(b_.compare(instruction.condition, pop(type).value, right));
    }
    case Goto: return b_.jump(edgeTo(instruction.targets[0]));
    case Switch: return switchOn(instruction);
    case Return: return b_.ret(type == Type::Void ? Value() : pop(type).value);
    case Throw: {
      const Value exception = popNonNull();
      b_.emit(Op::CheckNull, {exception});
      return b_.raise(exception);
    }
    case GetStatic:
    case PutStatic:
    case GetField:
    case PutField: return accessField(instruction);
    case InvokeVirtual:
    case InvokeSpecial:
    case InvokeStatic: return invoke(instruction);
    case New: initialise(named()); return push({b_.allocate(named()), named().name, true});
    case NewPrimitiveArray:
      return newArray(b_.unit.classes.arrayOf(b_.unit.classes.primitive(instruction.value)), 1);
    case NewReferenceArray: return newArray(b_.unit.classes.arrayOf(named()), 1);
    case NewMultiArray: return newArray(named(), instruction.count);
    case CheckCast: {
      const Operand object = pop(Type::Ref);
      b_.checkInstance(object, named(), "java/lang/ClassCastException");
      return push({object.value, named().name, object.isNonNull});
    }
    case InstanceOf: return instanceOf(named());
    case InvokeDynamic: throw Error("invokedynamic is out of scope");
    case Monitor: throw Error("monitors are out of scope");
    case Subroutine: throw Error("jsr and ret are out of scope");
  }
}

void Translator::binary(const Instruction& instruction) {
  const Op op = instruction.op;
  const bool isShift = op == Op::Shl || op == Op::Shr || op == Op::Sar;
  const Value right = pop(isShift ? Type::I32 : instruction.type).value;
  const Value left = pop(instruction.type).value;
  if (isDivision(op) && isInteger(instruction.type) && b_.catches(kArithmetic)) {
    b_.require(b_.compare(Condition::Ne, right, b_.constant(instruction.type, 0)), kArithmetic);
  }
  push({b_.emit(op, {left, right})});
}

void Translator::convert(const Instruction& instruction) {
  const Type to = instruction.to;
  const Value value = pop(instruction.type).value;
  if (to == Type::U16) return push({b_.emit(Op::And, {value, b_.i32(0xffff)})});
  if (to == Type::I8 || to == Type::I16) {
    const Value unused = b_.i32(to == Type::I8 ? 24 : 16);
    return push({b_.emit(Op::Sar, {b_.emit(Op::Shl, {value, unused}), unused})});
  }
  const Op resize = to == Type::I64 ? Op::Sext : Op::Trunc;
  push({b_.emit(isFloat(to) || isFloat(instruction.type) ? Op::Convert : resize, to, {value})});
}

void Translator::compare(const Instruction& instruction) {
  const Value right = pop(instruction.type).value;
  const Value left = pop(instruction.type).value;
  // Whether the result would meet a condition. Weir's orderings are false on a NaN.
  const auto meets = [&](Condition condition) {
    if (!isFloat(instruction.type) || isEquality(condition) ||
        !holdsAgainstZero(condition, instruction.value)) {
      return b_.compare(condition, left, right);
    }
    return b_.emit(Op::Xor, {b_.compare(negated(condition), left, right), b_.boolean(true)});
  };
  if (const Instruction* test = takeTestOfResult()) return branchOn(meets(test->condition));
  push({b_.sub(b_.emit(Op::Zext, Type::I32, {meets(Condition::Gt)}),
               b_.emit(Op::Zext, Type::I32, {meets(Condition::Lt)}))});
}

void Translator::switchOn(const Instruction& instruction) {
  const Value key = pop(Type::I32).value;
  std::vector<jit::Case> cases;
  for (size_t nth = 0; nth < instruction.keys.size(); ++nth) {
    cases.push_back({instruction.keys[nth], edgeTo(instruction.targets[nth])});
  }
  b_.switchOn(key, cases, edgeTo(instruction.targets.back()));
}

void Translator::loadElement(Type type) {
  const Value index = pop(Type::I32).value;
  const Operand array = pop(Type::Ref);
  b_.guardElement(array, index);
  push({b_.loadElement(type, array.value, index),
        array.className.starts_with('[') ? classNameOf(array.className.substr(1)) : ""});
}

void Translator::storeElement(Type type) {
  const Operand element = pop(loadedType(type));
  const Value index = pop(Type::I32).value;
  const Operand array = pop(Type::Ref);
  b_.guardElement(array, index);
  if (type == Type::Ref) {
    b_.emit(Op::CheckBounds, {index, b_.length(array.value)});
    b_.checkStore(array, element);
  }
  b_.storeElement(type, array.value, index, element.value);
}

void Translator::accessField(const Instruction& instruction) {
  const Action action = instruction.action;
  const Constant& reference = *instruction.constant;
  const Field& field =
      b_.classNamed(reference.text).resolveField(reference.name, reference.descriptor);
  expectStatic(field.member, action == Action::GetStatic || action == Action::PutStatic);
  const Type type = loadedType(field.storage());
  const std::string_view className = classNameOf(field.member.descriptor);
  if (field.is(kStatic)) {
    initialise(field.owner);
    if (action == Action::GetStatic) return push({loadStatic(field), className});
    return b_.storeGlobal(b_.staticFor(field), pop(type).value);
  }
  const Value stored = action == Action::PutField ? pop(type).value : Value();
  const Operand object = pop(Type::Ref);
  b_.guardNull(object);
  const jit::Field slot = b_.unit.fieldFor(field.owner, field.uniqueName);
  if (stored) return b_.store(slot, object.value, stored);
  push({b_.load(slot, object.value), className});
}

Value Translator::loadStatic(const Field& field) {
  if (!field.is(kFinal) || !b_.unit.isInitialised(field.owner))
    return b_.loadGlobal(b_.staticFor(field));
  const Type type = loadedType(field.storage());
  if (type == Type::Ref) return b_.constantGlobal(staticName(field), type);
  return b_.constant(type, static_cast<int64_t>(b_.unit.valueOf(staticName(field), type)));
}

void Translator::invoke(const Instruction& instruction) {
  const Constant& reference = *instruction.constant;
  Class* named = &b_.classNamed(reference.text);
  // A call of a superclass's method starts its search just above the caller, whatever it names.
  if (instruction.action == Action::InvokeSpecial && reference.name != "<init>" &&
      named != &method_.owner && !named->is(kInterface) && method_.owner.superclass != nullptr) {
    named = method_.owner.superclass;
  }
  Method& callee = named->resolveMethod(reference.name, reference.descriptor);
  expectStatic(callee.member, instruction.action == Action::InvokeStatic);
  std::vector<Operand> arguments(callee.parameters.size());
  for (size_t nth = arguments.size(); nth-- > 0;) arguments[nth] = pop(callee.parameters[nth]);

  if (b_.isProfiling() && !isHeader_[index_]) count(&b_.site->visits, b_.i64(0));
  Value result;
  if (instruction.action == Action::InvokeVirtual) {
    result = b_.invokeVirtual(callee, *named, arguments);
  } else if (instruction.action == Action::InvokeSpecial) {
    result = b_.invokeDirect(callee, arguments);
  } else {
    if (findSubstitute(callee) == nullptr) initialise(callee.owner);
    result = b_.invoke(callee, arguments);
  }
  if (callee.result != Type::Void) push({result, classNameOf(callee.descriptor.result)});
}

void Translator::newArray(Class& type, size_t lengthCount) {
  std::vector<Value> lengths(lengthCount);
  for (size_t nth = lengthCount; nth-- > 0;) lengths[nth] = pop(Type::I32).value;
  push({b_.allocateArray(type, lengths), type.name, true});
}

void Translator::instanceOf(Class& type) {
  const Value object = pop(Type::Ref).value;
  const auto test = [&](const Destination& yes, const Destination& no, const BranchHints& hints) {
    b_.when(b_.isNull(object), kSeldomNull, [&] { b_.jump(no); });
    b_.branchIfInstance(object, type, yes, no, hints);
  };
  const Instruction& next = code_.instructions[index_ + 1];
  if (!b_.isProfiling() && isEquality(next.condition) && takeTestOfResult() != nullptr) {
    const bool jumpsIfSo = next.condition == Condition::Ne;
    BranchHints hints = hintsAt(index_);
    if (!jumpsIfSo) std::swap(hints.trueWeight, hints.falseWeight);
    const Destination yes = branchEdge(jumpsIfSo);
    return test(yes, branchEdge(!jumpsIfSo), hints);
  }
  const Block done = b_.newBlock({Type::I32});
  test({done, {b_.i32(1)}}, {done, {b_.i32(0)}}, {});
  b_.switchTo(done);
  push({b_.parameter(done, 0)});
}

// Whoever called a static method has seen to its class. A superclass may have failed since.
void Translator::initialise(Class& type) {
  if (!method_.is(kStatic) || &type != &method_.owner) b_.initialise(type);
}

}  // namespace weir::jvm
