// Each misuse gives an error that says where and why.
#include <cmath>
#include <functional>

#include "tests/unit/api/fixture.h"

namespace weir::jit {
namespace {

using testing::HasSubstr;

/// Builds @f(i32, i64, ref, bool), and gives the error.
std::string errorOf(const std::function<void(Builder&, Module&)>& build) {
  Module module{Model()};
  Builder b(module, module.addFunction("f", {Type::I32, Type::I64, Type::Ref, Type::Bool}));
  build(b, module);
  if (!b.isTerminated()) b.ret();
  const std::string message = messageOf(b.finish());
  EXPECT_EQ(messageOf(b.status()), message);
  EXPECT_EQ(messageOf(module.print()), message);
  return message;
}

#define EXPECT_ERROR(message, ...)                                                                 \
  EXPECT_THAT(                                                                                     \
      errorOf([&]([[maybe_unused]] Builder& b, [[maybe_unused]] Module& module) { __VA_ARGS__; }), \
      HasSubstr(message))

TEST(Misuse, TheFirstErrorStaysAndNamesItsPlace) {
  EXPECT_EQ(errorOf([](Builder& b, Module&) {
              const Block body = b.newBlock({}, "body");
              b.jump(body);
              b.switchTo(body);
              b.setLine(7);
              const Value sum = b.add(b.parameter(0), b.parameter(1));
              EXPECT_FALSE(sum);
              EXPECT_EQ(b.typeOf(sum), Type::Void);
              b.mul(sum, sum);
            }),
            "@f, block 'body', line 7: add: operand 2: expected i32, found i64");
}

TEST(Misuse, OfInstructions) {
  EXPECT_ERROR("takes 2 operands here, not 1", b.emit(Op::Add, {b.i32(1)}));
  EXPECT_ERROR("sext: it takes a type and operands", b.emit(Op::Sext, {b.i32(1)}));
  EXPECT_ERROR("its type must be i64, not f32", b.emit(Op::Sext, Type::F32, {b.i32(1)}));
  EXPECT_ERROR("jump: it has a method of its own", b.emit(Op::Jump));
  EXPECT_ERROR("no such opcode", b.emit(static_cast<Op>(250)));
  EXPECT_ERROR("unknown type", b.constant(static_cast<Type>(200), 0));
  EXPECT_ERROR("no such condition", b.compare(static_cast<Condition>(77), b.i32(0), b.i32(0)));
  EXPECT_ERROR("'cmp.lt' compares", b.compare(Condition::Lt, b.null(), b.null()));
  EXPECT_ERROR("constant global", b.constant(Type::Ref, 0x1000));
  EXPECT_ERROR("no @allocate", b.newArray(Type::I32, b.i32(1)));
  EXPECT_ERROR("scale is 1, 2, 4 or 8", b.loadRaw(Type::I32, {b.thread(), 0, b.i64(0), 3}));
  EXPECT_ERROR("1 operand after its address", b.emitRaw(Op::StoreRaw, Type::I64, {b.thread()}));
  EXPECT_ERROR("exactly one flag", b.gcFlag(kMarking | kEvacuation));
  EXPECT_ERROR("no set of GC flags", b.gcFlag(0));
  EXPECT_ERROR("no runtime entry 'poll'", b.gcCall("poll"));
  EXPECT_ERROR("@g is constant", b.storeGlobal(module.addGlobal("g", Type::I32, {true}), b.i32(0)));
  EXPECT_ERROR("the function has no parameter 4", b.parameter(4));
  EXPECT_ERROR("set: the value: expected i64", b.set(b.newVariable(Type::I64), b.i32(0)));
  EXPECT_ERROR("a variable must be", b.newVariable(Type::I8));
}

TEST(Misuse, OfCalls) {
  EXPECT_ERROR("@f takes 4 arguments, not 0", b.call(module.findFunction("f")));
  EXPECT_ERROR("expected f64, found i32", b.call(module.addExtern("e", {Type::F64}), {b.i32(0)}));
  EXPECT_ERROR("expected ptr", b.callIndirect(Callee::Leaf, Type::Void, b.i64(0)));
  EXPECT_ERROR("more than 255", b.callIndirect(Callee::Host, Type::Void, b.thread(),
                                               std::vector<Value>(256, b.i32(0))));
  EXPECT_ERROR("expected i32, found ref",
               b.call(module.addExtern("e", {}), {}, {.handler = b.newBlock({Type::I32})}));
  EXPECT_ERROR("the value is an empty handle", b.add(b.call(module.addExtern("e", {})), b.i32(0)));
  EXPECT_ERROR("needs a frame", b.guard(b.parameter(3), {}));
}

TEST(Misuse, OfControlFlow) {
  EXPECT_ERROR("add: the block has ended", b.ret(); b.add(b.parameter(0), b.parameter(0)));
  EXPECT_ERROR("return: the block has ended", b.ret(); b.ret());
  EXPECT_ERROR("get: the block has ended", b.ret(); b.get(b.newVariable(Type::I32)));
  EXPECT_ERROR("takes 0 operands here, not 1", b.ret(b.i32(0)));
  EXPECT_ERROR("block 'open': finish: the block has no terminator", b.jump(b.newBlock({}, "open")));
  EXPECT_ERROR("entry block", b.jump(b.currentBlock()));
  EXPECT_ERROR("takes 1 argument, not 0", b.jump(b.newBlock({Type::I32})));
  EXPECT_ERROR("expected i32, found i64", b.jump({b.newBlock({Type::I32}), {b.i64(0)}}));
  EXPECT_ERROR("expected bool", b.branch(b.i32(1), b.newBlock(), b.newBlock()));
  EXPECT_ERROR("weights", b.branch(b.parameter(3), b.newBlock(), b.newBlock(), {-1, 2}));
  EXPECT_ERROR("weights", b.branch(b.parameter(3), b.newBlock(), b.newBlock(), {NAN, 2}));
  EXPECT_ERROR("case -1 comes twice", const Block to = b.newBlock();
               b.switchOn(b.parameter(0), {{-1, to}, {0xffffffff, to}}, to));
  EXPECT_ERROR("does not fit an i32", const Block to = b.newBlock();
               b.switchOn(b.parameter(0), {{int64_t{1} << 32, to}}, to));
}

/// Uses, after a diamond, a value from one of its arms.
std::string errorOfUse(const std::function<void(Builder&, Value)>& use, bool isArmReachable) {
  return errorOf([&](Builder& b, Module&) {
    const Block arm = b.newBlock({}, "arm");
    const Block after = b.newBlock({}, "after");
    b.branch(b.parameter(3), isArmReachable ? arm : after, after);
    b.switchTo(arm);
    const Value length = b.length(b.parameter(2));
    b.jump(after);
    b.switchTo(after);
    use(b, length);
  });
}

TEST(Misuse, OfAValueThatDoesNotDominate) {
  const std::vector<std::function<void(Builder&, Value)>> uses = {
      [](Builder& b, Value value) { b.sub(value, value); },
      [](Builder& b, Value value) { b.set(b.newVariable(Type::I32), value); },
      [](Builder& b, Value value) { b.guard(b.parameter(3), {{1, {value}}}); },
      [](Builder& b, Value value) {
        const Block next = b.newBlock({Type::I32});
        b.jump({next, {value}});
        b.switchTo(next);
      }};
  for (const auto& use : uses) {
    for (const bool isArmReachable : {true, false}) {
      EXPECT_THAT(errorOfUse(use, isArmReachable),
                  HasSubstr("it uses a value (length) of block 'arm', which does not dominate it"));
    }
  }
}

TEST(Misuse, OfHandlesFromElsewhere) {
  Module other{Model()};
  const Struct cell = other.addStruct("Cell", {{"value", Type::I32}});
  const Function function = other.addFunction("g", {Type::I32});
  Value value;
  Block block;
  Variable variable;
  {
    Builder earlier(other, function);
    value = earlier.parameter(0);
    block = earlier.newBlock();
    variable = earlier.newVariable(Type::I32);
  }
  EXPECT_ERROR("the value belongs to another function", b.add(value, value));
  EXPECT_ERROR("the block belongs to another function", b.newBlock(); b.jump(block));
  EXPECT_ERROR("the variable belongs to another", b.newVariable(Type::I32); b.get(variable));
  EXPECT_ERROR("the field belongs to another module", b.load(other.field(cell, "value"), b.null()));
  EXPECT_ERROR("the function belongs to another module", b.address(function));
  EXPECT_ERROR("the global is an empty handle", b.loadGlobal(module.findGlobal("none")));
  EXPECT_ERROR("another function", Value stray = b.parameter(0); stray.index = 1000;
               b.add(stray, stray));

  Module module{Model()};
  Builder b(module, function);
  b.ret(b.parameter(0));
  b.switchTo(b.currentBlock());
  EXPECT_EQ(messageOf(b.finish()), "Builder: the function belongs to another module");
}

TEST(Misuse, OfDeclarations) {
  EXPECT_ERROR("function 'f': the name is taken", module.addFunction("f", {}));
  EXPECT_ERROR("a function has that name", module.addGlobal("f", Type::I32));
  EXPECT_ERROR("the name is empty", module.addExtern("", {}));
  EXPECT_ERROR("differs from an earlier", module.addExtern("e", {});
               module.addExtern("e", {Type::I32}));
  EXPECT_ERROR("a parameter must be", module.addFunction("g", {Type::Void}));
  EXPECT_ERROR("more than 255", module.addFunction("g", std::vector<Type>(256, Type::I32)));
  EXPECT_ERROR("field 'a' comes twice",
               module.addStruct("S", {{"a", Type::I32}, {"a", Type::I32}}));
  EXPECT_ERROR("not aligned", module.addStruct("S", {{"a", Type::I32, 10}}));
  EXPECT_ERROR("past the limit", module.addStruct("S", {{"a", Type::I32, UINT32_MAX}}));
  EXPECT_ERROR("already defined", module.addStruct("S", {}); module.addStruct("S", {}));
  EXPECT_ERROR(
      "field 'vlaue': struct 'S' has no such field",
      b.load(module.field(module.addStruct("S", {{"value", Type::I32}}), "vlaue"), b.null()));
}

TEST(Misuse, OfABuildersLifetime) {
  std::optional<Module> module(std::in_place, Model());
  const Function f = module->addFunction("f", {});
  EXPECT_THAT(messageOf(module->print()), HasSubstr("@f has no body"));
  Builder failed(*module, f);
  EXPECT_FALSE(failed.finish().ok());

  Builder first(*module, f);
  Builder second(*module, f);
  first.ret();
  second.ret();
  must(first.finish());
  must(module->print());
  EXPECT_THAT(messageOf(Builder(*module, f).status()), HasSubstr("already has a body"));
  module.reset();
  EXPECT_THAT(messageOf(second.finish()), HasSubstr("another builder"));
  first.newBlock();
  EXPECT_EQ(messageOf(first.status()), "@f: newBlock: the builder has finished");
}

}  // namespace
}  // namespace weir::jit
