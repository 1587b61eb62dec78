#include "examples/jvm/translate/emitter.h"

#include <algorithm>

#include "examples/jvm/classfile/error.h"
#include "examples/jvm/translate/synthetic.h"

namespace weir::jvm {
namespace {

// An instruction is trusted not to change once it has run this fraction of `hotAfter` times.
constexpr uint32_t kEvidenceDivisor = 256;

}  // namespace

void Emitter::when(Value condition, const BranchHints& hints, absl::FunctionRef<void()> then) {
  const Block taken = newBlock();
  const Block done = newBlock();
  branch(condition, taken, done, hints);
  switchTo(taken);
  then();
  if (!isTerminated()) jump(done);
  switchTo(done);
}

Value Emitter::choose(Type type, Value condition, const BranchHints& hints,
                      absl::FunctionRef<Value()> then, absl::FunctionRef<Value()> otherwise) {
  const bool hasValue = type != Type::Void;
  const Block done = hasValue ? newBlock({type}) : newBlock();
  const auto leaveWith = [&](Value value) { jump(hasValue ? Destination(done, {value}) : done); };
  when(condition, hints, [&] { leaveWith(then()); });
  leaveWith(otherwise());
  switchTo(done);
  return hasValue ? parameter(done, 0) : Value();
}

void Emitter::repeat(Value count, absl::FunctionRef<void(Value index)> step) {
  const Block header = newBlock({Type::I32});
  jump({header, {i32(0)}});
  switchTo(header);
  const Value index = parameter(header, 0);
  when(compare(Condition::Lt, index, count), {}, [&] {
    step(index);
    jump({header, {add(index, i32(1))}});
  });
}

bool Emitter::tryToExit(const Site* evidence) {
  if (!body.mayExit || evidence == nullptr ||
      evidence->total() <= unit.options.hotAfter / kEvidenceDivisor)
    return false;
  const std::optional<jit::FrameState> frame = frameAt(Moment::Before);
  if (frame) exit({*frame});
  return frame.has_value();
}

void Emitter::raise(Value exception) {
  if (tryRange != nullptr) return jump({tryRange->dispatch, {exception}});
  throwException(exception, jit::Checks::Off);
}

void Emitter::raiseNew(std::string_view className) { raise(construct(className)); }

void Emitter::require(Value condition, std::string_view className) {
  const Block passed = newBlock();
  const Block failed = newBlock();
  branch(condition, passed, failed, kUsually);
  switchTo(failed);
  raiseNew(className);
  switchTo(passed);
}

bool Emitter::catches(std::string_view className) {
  return tryRange != nullptr && std::ranges::any_of(tryRange->caught, [&](const Class* caught) {
           return classNamed(className).isSubtypeOf(*caught);
         });
}

void Emitter::guardNull(const Operand& object) {
  if (object.isNonNull || !catches(kNullPointer)) return;
  require(compare(Condition::Ne, object.value, null()), kNullPointer);
}

void Emitter::guardElement(const Operand& array, Value index) {
  guardNull(array);
  if (catches(kBadIndex)) require(compare(Condition::Ult, index, length(array.value)), kBadIndex);
}

// Nothing binds the extern, so the call ends in Hooks::onUnbound, which is given its name.
void Emitter::fail(std::string_view message) {
  call(unit.module.addExtern(message, {}));
  unreachable();
}

Value Emitter::constantGlobal(std::string_view name, Type type) {
  return loadGlobal(unit.module.addGlobal(name, type, {.isConstant = true}));
}

jit::Global Emitter::staticFor(const Field& field) {
  return unit.module.addGlobal(staticName(field), loadedType(field.storage()));
}

Operand Emitter::literal(const Constant& pooled) {
  switch (pooled.kind) {
    case Constant::Kind::Integer: return {constant(Type::I32, pooled.bits)};
    case Constant::Kind::Long: return {constant(Type::I64, pooled.bits)};
    case Constant::Kind::Float: return {constant(Type::F32, pooled.bits)};
    case Constant::Kind::Double: return {constant(Type::F64, pooled.bits)};
    case Constant::Kind::String: return {string(pooled.text), kString, true};
    case Constant::Kind::Class: return {mirror(classNamed(pooled.text)), kMirror, true};
    default: throw Error("method handles and dynamic constants are out of scope");
  }
}

Value Emitter::string(std::string_view text) {
  unit.imports.strings.insert(text);
  return constantGlobal(stringName(text), Type::Ref);
}

Value Emitter::mirror(Class& type) {
  unit.imports.mirrors.insert(&type);
  return constantGlobal(mirrorName(type), Type::Ref);
}

Value Emitter::lookUp(std::string_view table, Type type, Value tag) {
  const uint8_t scale = type == Type::Ptr ? sizeof(void*) : 1;
  return loadRaw(type, {.base = constantGlobal(table, Type::Ptr), .index = tag, .scale = scale});
}

void Emitter::initialise(Class& type) {
  if (unit.isInitialised(type)) return;
  const Value state = loadGlobal(unit.module.addGlobal(stateName(type), Type::I32));
  when(compare(Condition::Ne, state, i32(kInitialised)), kRarely,
       [&] { invoke(initialiserOf(type), {}); });
}

Value Emitter::allocate(Class& type) {
  if (type.file == nullptr || type.is(kAbstract | kInterface)) {
    throw Error("{} cannot be instantiated", dotted(type.name));
  }
  unit.classes.markInstantiated(type);
  if (catches(kOutOfMemory)) return invoke(allocatorOf(type, 0), {});
  return newObject(declareStruct(unit.module, type));
}

Value Emitter::allocateArray(Class& type, jit::List<Value> lengths) {
  unit.classes.markInstantiated(type);
  if (lengths.size() > 1 || catches(kOutOfMemory)) {
    std::vector<Operand> arguments;
    for (const Value count : lengths) arguments.push_back({count});
    return invoke(allocatorOf(type, lengths.size()), arguments);
  }
  require(compare(Condition::Ge, lengths[0], i32(0)), kNegativeSize);
  if (unit.options.isSelfContained) {  // This tells `optdriver run` what the tag's arrays hold.
    unit.module.addGlobal(fmt::format("weir_array_{}", type.tag), type.element->storage);
  }
  return emit(Op::NewArray, type.element->storage, {lengths[0], i64(type.tag)}, jit::Checks::Off);
}

Value Emitter::construct(std::string_view className) {
  return invoke(creatorOf(classNamed(className)), {});
}

}  // namespace weir::jvm
