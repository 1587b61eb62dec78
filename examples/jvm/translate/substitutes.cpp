// The one table of methods whose own code does not run: natives, operations that Weir has an
// instruction for, and the places where the class library would leave the scope.
#include "examples/jvm/translate/substitutes.h"

#include <fmt/core.h>

#include "examples/jvm/translate/array_operations.h"
#include "examples/jvm/translate/synthetic.h"

namespace weir::jvm {
namespace {

Value zero(Emitter& b, const Call& call) {
  return call.method.result == Type::Void ? Value() : b.constant(call.method.result, 0);
}

Value receiver(Emitter& /*b*/, const Call& call) { return call[0]; }

template <Op kOp>
Value apply(Emitter& b, const Call& call) {
  const Value result =
      call.arguments.size() == 1 ? b.emit(kOp, {call[0]}) : b.emit(kOp, {call[0], call[1]});
  return b.typeOf(result) == call.method.result ? result : b.emit(Op::Trunc, Type::I32, {result});
}

template <Op kOp, Op kOverflows>
Value exact(Emitter& b, const Call& call) {
  const bool isMixed = b.typeOf(call[0]) != b.typeOf(call[1]);
  const Value right = isMixed ? b.emit(Op::Sext, Type::I64, {call[1]}) : call[1];
  b.when(b.emit(kOverflows, {call[0], right}), kRarely, [&] { b.raiseNew(kArithmetic); });
  return b.emit(kOp, {call[0], right});
}

Value bitcast(Emitter& b, const Call& call) {
  return b.emit(Op::Bitcast, call.method.result, {call[0]});
}

// Hashes are the upper 31 bits of a linear congruential sequence, so they repeat from run to run.
Value identityHash(Emitter& b, const Call& call) {
  const jit::Field field = b.unit.fieldFor(b.classNamed(kObject), kHashField);
  const auto hashOfObject = [&] {
    b.when(b.equal(b.load(field, call[0]), b.i32(0)), kRarely, [&] {
      const jit::Global seed = b.unit.module.addGlobal("hash seed", Type::I64);
      const Value next =
          b.add(b.mul(b.loadGlobal(seed), b.i64(6364136223846793005)), b.i64(1442695040888963407));
      b.storeGlobal(seed, next);
      const Value hash = b.emit(Op::Trunc, Type::I32, {b.emit(Op::Shr, {next, b.i32(33)})});
      b.store(field, call[0], b.emit(Op::Max, {hash, b.i32(1)}));
    });
    return b.load(field, call[0]);
  };
  return b.choose(Type::I32, b.isNull(call[0]), kRarely, [&] { return b.i32(0); }, hashOfObject);
}

Value classOf(Emitter& b, const Call& call) {
  return b.loadRaw(Type::Ref, {b.lookUp(kMirrorTable, Type::Ptr, b.tagOf(call[0]))});
}

Value mirrorField(Emitter& b, Value mirror, std::string_view name) {
  return b.load(b.unit.fieldFor(b.classNamed(kMirror), name), mirror);
}

Value className(Emitter& b, const Call& call) { return mirrorField(b, call[0], "name"); }
Value elementClass(Emitter& b, const Call& call) {
  return mirrorField(b, call[0], "componentType");
}

Value isArrayClass(Emitter& b, const Call& call) {
  return b.select(b.isNull(elementClass(b, call)), b.i32(0), b.i32(1));
}

// Only the wrapper classes call it, each with a string constant.
Value primitiveClass(Emitter& b, const Call& call) {
  Value found = b.null();
  for (size_t index = 0; index < kPrimitives.size(); ++index) {
    found = b.select(b.equal(call[0], b.string(kPrimitives[index].name)),
                     b.mirror(b.unit.classes.primitive(index)), found);
  }
  return found;
}

Value comparableClass(Emitter& b, const Call& call) {
  const auto ofObject = [&] {
    const Value mirror = classOf(b, call);
    return b.select(mirrorField(b, mirror, kComparableField), mirror, b.null());
  };
  return b.choose(Type::Ref, b.isNull(call[0]), kRarely, [&] { return b.null(); }, ofObject);
}

Value newBadIndex(Emitter& b, const Call& /*call*/) {
  return b.construct("java/lang/IndexOutOfBoundsException");
}

Value newDigitBuffer(Emitter& b, const Call& /*call*/) {
  return b.construct("jdk/internal/math/FloatingDecimal$BinaryToASCIIBuffer");
}

// The operand holds a string's length, and above it its coder.
Value newStringBytes(Emitter& b, const Call& call) {
  const Value coder = b.emit(Op::Shr, {call[0], b.i32(32)});
  const Value size = b.emit(Op::Shl, {b.emit(Op::Trunc, Type::I32, {call[0]}), coder});
  b.require(b.compare(Condition::Ge, size, b.i32(0)), kOutOfMemory);
  return b.allocateArray(b.classNamed("[B"), {size});
}

Value outOfScope(Emitter& b, const Call& call, std::string_view what) {
  b.fail(fmt::format("{} is out of scope: {}", what, call.method.javaName()));
  return {};
}
Value noReflection(Emitter& b, const Call& call) { return outOfScope(b, call, "reflection"); }
Value noThreads(Emitter& b, const Call& call) { return outOfScope(b, call, "use of threads"); }
Value noUnsafe(Emitter& b, const Call& call) { return outOfScope(b, call, "use of Unsafe"); }
Value noSystem(Emitter& b, const Call& call) {
  return outOfScope(b, call, "I/O, with the start-up of the class library,");
}

using enum Placement;

// The first row that fits applies. One that starts with a dot is for every class.
constexpr Substitute kSubstitutes[] = {
    {".<initialise>(", emitInitialiser, Nowhere},
    {".<allocate>(", emitAllocator, Nowhere},
    {".<create>(", emitCreator, Nowhere},

    // Objects and arrays.
    {"java/lang/Object.<init>(", zero},
    {"java/lang/Object.hashCode(", identityHash},
    {"java/lang/Object.getClass(", classOf},
    {"java/lang/Object.clone(", emitClone, OutsideTry},
    {"java/lang/System.identityHashCode(", identityHash},
    {"java/lang/System.arraycopy(", emitArrayCopy, OutsideTry},
    {"java/lang/reflect/Array.newInstance(Ljava/lang/Class;I)", emitNewInstance, OutsideTry},
    {"java/util/Arrays.fill(", emitFill, OutsideTry},
    {"java/util/Arrays.copyOf([Ljava/lang/Object;I)", emitCopyOf, OutsideTry},

    // The queries that a mirror answers.
    {"java/lang/Class.<clinit>(", zero},
    {"java/lang/Class.desiredAssertionStatus(", zero},
    {"java/lang/Class.getName(", className},
    {"java/lang/Class.getComponentType(", elementClass},
    {"java/lang/Class.isArray(", isArrayClass},
    {"java/lang/Class.getPrimitiveClass(", primitiveClass},
    {"java/util/HashMap.comparableClassFor(", comparableClass},

    // Exceptions have no trace, and no message that needs a formatter.
    {"java/lang/Throwable.fillInStackTrace(", receiver},
    {"java/lang/NullPointerException.getExtendedNPEMessage(", zero},
    {"jdk/internal/util/Preconditions.outOfBounds(", newBadIndex},

    // There are no properties and no archive: IntegerCache and its like build their defaults.
    {"jdk/internal/misc/VM.getSavedProperty(", zero},
    {"jdk/internal/misc/CDS.initializeFromArchive(", zero},
    {"java/util/Arrays$LegacyMergeSort.<clinit>(", zero},
    {"java/lang/StringUTF16.isBigEndian(", zero},

    // Arrays and strings do without Unsafe, and floats are printed without a ThreadLocal.
    {"jdk/internal/misc/Unsafe.<clinit>(", zero},
    {"jdk/internal/util/ArraysSupport.<clinit>(", zero},
    {"jdk/internal/util/ArraysSupport.vectorizedMismatch(", emitMismatch, Nowhere},
    {"java/lang/StringConcatHelper.<clinit>(", zero},
    {"java/lang/StringConcatHelper.newArray(", newStringBytes},
    {"java/lang/ThreadLocal.<clinit>(", zero},
    {"java/lang/ThreadLocal.nextHashCode(", zero},
    {"jdk/internal/math/FloatingDecimal.getBinaryToASCIIBuffer(", newDigitBuffer},

    // Arithmetic.
    {"java/lang/Math.min(", apply<Op::Min>},
    {"java/lang/Math.max(", apply<Op::Max>},
    {"java/lang/Math.abs(", apply<Op::Abs>},
    {"java/lang/Math.sqrt(", apply<Op::Sqrt>},
    {"java/lang/StrictMath.sqrt(", apply<Op::Sqrt>},
    {"java/lang/Math.floor(", apply<Op::Floor>},
    {"java/lang/Math.ceil(", apply<Op::Ceil>},
    {"java/lang/Math.rint(", apply<Op::Nearest>},
    {"java/lang/Math.multiplyHigh(", apply<Op::MulHigh>},
    {"java/lang/Math.addExact(", exact<Op::Add, Op::AddOverflows>},
    {"java/lang/Math.subtractExact(", exact<Op::Sub, Op::SubOverflows>},
    {"java/lang/Math.multiplyExact(", exact<Op::Mul, Op::MulOverflows>},
    {"java/lang/Integer.numberOfLeadingZeros(", apply<Op::Clz>},
    {"java/lang/Integer.numberOfTrailingZeros(", apply<Op::Ctz>},
    {"java/lang/Integer.bitCount(", apply<Op::Popcount>},
    {"java/lang/Integer.reverseBytes(", apply<Op::Bswap>},
    {"java/lang/Integer.rotateLeft(", apply<Op::Rotl>},
    {"java/lang/Integer.rotateRight(", apply<Op::Rotr>},
    {"java/lang/Integer.divideUnsigned(", apply<Op::UDiv>, OutsideTry},
    {"java/lang/Integer.remainderUnsigned(", apply<Op::URem>, OutsideTry},
    {"java/lang/Long.numberOfLeadingZeros(", apply<Op::Clz>},
    {"java/lang/Long.numberOfTrailingZeros(", apply<Op::Ctz>},
    {"java/lang/Long.bitCount(", apply<Op::Popcount>},
    {"java/lang/Long.reverseBytes(", apply<Op::Bswap>},
    {"java/lang/Long.rotateLeft(", apply<Op::Rotl>},
    {"java/lang/Long.rotateRight(", apply<Op::Rotr>},
    {"java/lang/Long.divideUnsigned(", apply<Op::UDiv>, OutsideTry},
    {"java/lang/Long.remainderUnsigned(", apply<Op::URem>, OutsideTry},
    {"java/lang/Float.floatToRawIntBits(", bitcast},
    {"java/lang/Float.intBitsToFloat(", bitcast},
    {"java/lang/Double.doubleToRawLongBits(", bitcast},
    {"java/lang/Double.longBitsToDouble(", bitcast},

    // These would otherwise meet state that start-up never made, and fail in misleading ways.
    {"java/lang/Class.", noReflection, Nowhere},
    {"java/lang/Thread.", noThreads, Nowhere},
    {"java/lang/System.<clinit>(", noSystem, Nowhere},
    {"jdk/internal/misc/Unsafe.getUnsafe(", noUnsafe, Nowhere},
};

}  // namespace

const Substitute* findSubstitute(const Method& method) {
  const std::string_view afterClass =
      std::string_view(method.symbol).substr(method.owner.name.size());
  for (const Substitute& row : kSubstitutes) {
    if (method.symbol.starts_with(row.prefix) || afterClass.starts_with(row.prefix)) return &row;
  }
  return nullptr;
}

}  // namespace weir::jvm
