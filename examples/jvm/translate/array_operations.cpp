#include "examples/jvm/translate/array_operations.h"

namespace weir::jvm {
namespace {

constexpr std::string_view kIllegalArgument = "java/lang/IllegalArgumentException";

// How the elements are stored, or Void if the operand is not known to be an array.
Type knownElements(const Operand& operand) {
  return operand.className.starts_with('[') ? storageOf(operand.className.substr(1)) : Type::Void;
}

Value copyPrefix(Emitter& b, Type element, Value array, Value newLength, Value count) {
  const Value copy = b.emit(Op::NewArray, element, {newLength, b.tagOf(array)});
  b.emit(Op::Copy, element, {array, b.i32(0), copy, b.i32(0), count});
  return copy;
}

void checkRange(Emitter& b, Value array, Value from, Value count) {
  b.emit(Op::CheckRange, {count, b.length(array)});
  b.emit(Op::CheckRange, {from, b.sub(b.length(array), count)});
}

// Calls a C function that allocates.
Value allocateInHost(Emitter& b, std::string_view name, std::vector<Value> arguments) {
  arguments.insert(arguments.begin(), b.constantGlobal(kLinker, Type::Ptr));
  std::vector<Type> types;
  for (const Value argument : arguments) types.push_back(b.typeOf(argument));
  const Value object = b.call(b.unit.module.addExtern(name, types, Type::Ref), arguments);
  b.require(b.compare(Condition::Ne, object, b.null()), kOutOfMemory);
  return object;
}

}  // namespace

// (array, value) or (array, from, to, value)
Value emitFill(Emitter& b, const Call& call) {
  const Type element = storageOf(call.method.descriptor.parameters[0].substr(1));
  const bool hasRange = call.arguments.size() == 4;
  const Value length = b.length(call[0]);
  const Value from = hasRange ? call[1] : b.i32(0);
  const Value to = hasRange ? call[2] : length;
  if (hasRange) b.require(b.compare(Condition::Le, from, to), kIllegalArgument);
  if (element == Type::Ref) {
    if (hasRange) checkRange(b, call[0], from, b.sub(to, from));
    b.when(b.compare(Condition::Lt, from, to), {},
           [&] { b.checkStore(call.arguments[0], call.arguments.back()); });
  }
  return b.emit(Op::Fill, element, {call[0], from, to, call.arguments.back().value});
}

// (source, from, target, to, count)
Value emitArrayCopy(Emitter& b, const Call& call) {
  const Value sourceTag = b.tagOf(call[0]);
  const Value targetTag = b.tagOf(call[2]);
  const Value areAlike = b.equal(sourceTag, targetTag);
  Class& objects = b.classNamed(kObjectArray);
  const auto copy = [&](Type element) {
    return b.emit(Op::Copy, element, {call[0], call[1], call[2], call[3], call[4]});
  };
  // For a source that holds references.
  const auto allFit = [&] { return b.emit(Op::Or, {areAlike, b.hasTag(targetTag, objects)}); };

  if (!call.isOutOfLine) {
    const auto general = [&] { return b.invokeOutOfLine(call.method, call.arguments); };
    const Type ofSource = knownElements(call.arguments[0]);
    const Type element = ofSource != Type::Void ? ofSource : knownElements(call.arguments[2]);
    if (element == Type::Void) return general();
    return b.choose(
        Type::Void, ofSource == Type::Ref ? allFit() : areAlike, kUsually,
        [&] { return copy(element); }, general);
  }

  const auto finishIf = [&](Value condition, Type element) {
    b.when(condition, {}, [&] { b.ret(copy(element)); });
  };
  b.when(b.isSubtype(sourceTag, objects), {}, [&] {
    finishIf(allFit(), Type::Ref);
    b.require(b.isSubtype(targetTag, objects), kBadStore);
    checkRange(b, call[0], call[1], call[4]);
    checkRange(b, call[2], call[3], call[4]);
    // The arrays are of different classes, so they do not overlap.
    b.repeat(call[4], [&](Value index) {
      const Value element = b.loadElement(Type::Ref, call[0], b.add(call[1], index));
      b.checkStore({call[2]}, {element});
      b.storeElement(Type::Ref, call[2], b.add(call[3], index), element);
    });
    b.ret();
  });
  b.require(areAlike, kBadStore);
  for (size_t index = 0; kPrimitives[index].storage != Type::Void; ++index) {
    Class& primitive = b.unit.classes.primitive(index);
    finishIf(b.hasTag(sourceTag, b.unit.classes.arrayOf(primitive)), primitive.storage);
  }
  b.raiseNew(kBadStore);
  return {};
}

// (a, offset, b, offset, count, scale) gives the first index at which the bits differ, or -1. The
// offsets count elements, as the constants that would make bytes of them stay zero.
Value emitMismatch(Emitter& b, const Call& call) {
  for (size_t nth = 0; kPrimitives[nth].storage != Type::Void; ++nth) {
    Class& primitive = b.unit.classes.primitive(nth);
    const Type type = primitive.storage;
    const auto bitsAt = [&](size_t array, Value index) {
      const Value start = b.emit(Op::Trunc, Type::I32, {call[array + 1]});
      const Value value = b.loadElement(type, call[array], b.add(start, index));
      return isFloat(type) ? b.emit(Op::Bitcast, type == Type::F32 ? Type::I32 : Type::I64, {value})
                           : value;
    };
    b.when(b.hasTag(b.tagOf(call[0]), b.unit.classes.arrayOf(primitive)), {}, [&] {
      b.repeat(call[4], [&](Value index) {
        const Value left = bitsAt(0, index);
        b.when(b.compare(Condition::Ne, left, bitsAt(2, index)), {}, [&] { b.ret(index); });
      });
    });
  }
  return b.i32(-1);
}

// (array, new length)
Value emitCopyOf(Emitter& b, const Call& call) {
  const Value length = b.length(call[0]);
  b.require(b.compare(Condition::Ge, call[1], b.i32(0)), kNegativeSize);
  return copyPrefix(b, storageOf(call.method.descriptor.result.substr(1)), call[0], call[1],
                    b.emit(Op::Min, {length, call[1]}));
}

Value emitClone(Emitter& b, const Call& call) {
  if (const Type element = knownElements(call.arguments[0]); element != Type::Void) {
    const Value length = b.length(call[0]);
    return copyPrefix(b, element, call[0], length, length);
  }
  b.require(b.isSubtype(b.tagOf(call[0]), b.classNamed("java/lang/Cloneable")),
            "java/lang/CloneNotSupportedException");
  return allocateInHost(b, kClone, {call[0]});
}

// (mirror of the element, length)
Value emitNewInstance(Emitter& b, const Call& call) {
  const Value tag = b.load(b.unit.fieldFor(b.classNamed(kMirror), kTagField), call[0]);
  b.require(b.compare(Condition::Ge, call[1], b.i32(0)), kNegativeSize);
  const Class& voidType = b.unit.classes.primitive(kPrimitives.size() - 1);
  b.require(b.compare(Condition::Ne, tag, b.i64(voidType.tag)), kIllegalArgument);
  return allocateInHost(b, kNewArray, {tag, call[1]});
}

}  // namespace weir::jvm
