#include "examples/jvm/translate/synthetic.h"

#include <fmt/core.h>

namespace weir::jvm {
namespace {

// Gives what the initialiser threw, wrapped unless it is an Error.
Value wrapFailure(Emitter& b, Value exception) {
  return b.choose(
      Type::Ref, b.isSubtype(b.tagOf(exception), b.classNamed("java/lang/Error")), {},
      [&] { return exception; },
      [&] {
        Class& type = b.classNamed("java/lang/ExceptionInInitializerError");
        b.initialise(type);
        const Value wrapper = b.allocate(type);
        b.invokeOutOfLine(type.resolveMethod("<init>", "(Ljava/lang/Throwable;)V"),
                          {{wrapper}, {exception}});
        return wrapper;
      });
}

}  // namespace

Method& initialiserOf(Class& type) { return type.syntheticMethod("<initialise>", "()V", kStatic); }

// Section 5.5 of the Java Virtual Machine Specification, for one thread.
Value emitInitialiser(Emitter& b, const Call& call) {
  Class& type = call.method.owner;
  const jit::Global state = b.unit.module.addGlobal(stateName(type), Type::I32);
  const Value before = b.loadGlobal(state);
  b.require(b.compare(Condition::Ne, before, b.i32(kFailed)), "java/lang/NoClassDefFoundError");
  b.when(b.compare(Condition::Ne, before, b.i32(kFresh)), {}, [&] { b.ret(); });

  b.storeGlobal(state, b.i32(kInitialising));
  for (const Field& field : type.fields) {
    const Constant* value = field.member.initialValue;
    if (value != nullptr) b.storeGlobal(b.staticFor(field), b.literal(*value).value);
  }
  const TryRange failure{b.newBlock({Type::Ref})};
  b.tryRange = &failure;
  for (Class* earlier : type.initialisedFirst) b.initialise(*earlier);
  if (Method* initialiser = type.findMethod("<clinit>()V")) b.invoke(*initialiser, {});
  b.tryRange = nullptr;
  b.storeGlobal(state, b.i32(kInitialised));

  const Block done = b.currentBlock();
  b.switchTo(failure.dispatch);
  b.storeGlobal(state, b.i32(kFailed));
  b.raise(wrapFailure(b, b.parameter(failure.dispatch, 0)));
  b.switchTo(done);
  return {};
}

Method& allocatorOf(Class& type, size_t lengthCount) {
  return type.syntheticMethod(
      "<allocate>", fmt::format("({})Ljava/lang/Object;", std::string(lengthCount, 'I')), kStatic);
}

Value emitAllocator(Emitter& b, const Call& call) {
  Class& type = call.method.owner;
  if (call.arguments.empty()) return b.allocate(type);
  std::vector<Value> innerLengths;
  for (const Operand& length : call.arguments.subspan(1)) {
    b.require(b.compare(Condition::Ge, length.value, b.i32(0)), kNegativeSize);
    innerLengths.push_back(length.value);
  }
  const Value array = b.allocateArray(type, {call[0]});
  if (innerLengths.empty()) return array;
  b.repeat(call[0], [&](Value index) {
    b.storeElement(Type::Ref, array, index, b.allocateArray(*type.element, innerLengths));
  });
  return array;
}

Method& creatorOf(Class& type) {
  return type.syntheticMethod("<create>", "()Ljava/lang/Object;", kStatic);
}

Value emitCreator(Emitter& b, const Call& call) {
  Class& type = call.method.owner;
  b.initialise(type);
  const Value object = b.allocate(type);
  b.invokeOutOfLine(type.resolveMethod("<init>", "()V"), {{object}});
  return object;
}

}  // namespace weir::jvm
