// What the builder makes, as text and when it runs.
#include <bit>
#include <set>

#include "tests/unit/api/fixture.h"

namespace weir::jit {
namespace {

using testing::HasSubstr;
using testing::Not;

Model presetModel() { return must(Model::preset({})); }

/// The text must parse back, which also checks all that the parser knows to check.
std::string textOf(const Module& module) {
  std::string text = must(module.print());
  EXPECT_EQ(must(must(Module::parse(module.model(), text)).print()), text);
  return text;
}

TEST(Module, LaysOutStructs) {
  Module module(presetModel());
  const Struct base = module.addStruct("Base", {{"id", Type::I32}, {"big", Type::I64, 24}});
  const Struct derived =
      module.addStruct("Derived", {{"id", Type::U8}, {"next", Type::Ref}}, {base, 0x77});
  const StructLayout layout = must(module.layoutOf(derived));
  EXPECT_EQ(layout.size, 32U);
  EXPECT_EQ(layout.tag, 0x77U);
  std::vector<uint32_t> offsets;
  for (const FieldLayout& field : layout.fields) offsets.push_back(field.offset);
  EXPECT_THAT(offsets, testing::ElementsAre(8, 24, 12, 16));
  EXPECT_EQ(module.field(derived, "big"), module.field(base, "big"));
  EXPECT_EQ(module.field(derived, "id"), layout.fields[2].field);
  EXPECT_EQ(module.findStruct("Base"), base);
}

TEST(Module, FindsWhatWasParsedAndTakesMore) {
  Module module = must(Module::parse(presetModel(), R"(
    struct Cell { value: i32 }
    extern @log(i32)
    global @count: i64
    func @twice(%x: i32) -> i32 {
      %y = add %x, %x
      return %y
    })"));
  EXPECT_EQ(module.addExtern("log", {Type::I32}), module.findExtern("log"));
  EXPECT_TRUE(module.findGlobal("count"));
  EXPECT_FALSE(module.findExtern("count"));
  EXPECT_FALSE(module.findFunction("log"));

  Builder b(module, module.addFunction("java/lang/A.\"get\"()I", {Type::Ref}, Type::I32));
  const Value value = b.load(module.field(module.findStruct("Cell"), "value"), b.parameter(0));
  b.switchTo(b.currentBlock());
  b.ret(b.call(module.findFunction("twice"), {value}));
  must(b.finish());
  EXPECT_THAT(textOf(module), HasSubstr("load Cell.value"));
  EXPECT_EQ(module.functions().size(), 2U);
}

/// Finds a way to build `op` from the table alone.
bool canEmit(Op op) {
  const OpInfo& info = infoOf(op);
  const std::vector<Type> types = {Type::Bool, Type::I32, Type::I64,   Type::F64,
                                   Type::Ref,  Type::Ptr, Type::Narrow};
  const Model model = presetModel();
  for (const Type generic : types) {
    for (const Type suffix : types) {
      if (!info.suffixTypes.contains(suffix) && suffix != Type::I32) continue;
      Module module(model);
      const Struct cell = module.addStruct("Cell", {{"value", Type::I32}});
      Builder b(module, module.addFunction("f", types));
      std::vector<Value> operands;
      for (const char letter : info.operands) {
        const size_t fixed = std::string_view("bil?rpn").find(letter);
        const Type type = letter == 'V' ? suffix : letter == 'B' ? Type::Ptr : generic;
        const size_t other = std::ranges::find(types, type) - types.begin();
        if (letter != 'x') operands.push_back(b.parameter(fixed < types.size() ? fixed : other));
      }
      if (info.subject == Subject::Field) {
        b.emit(op, module.field(cell, "value"), operands);
      } else if (info.subject == Subject::Struct) {
        b.emit(op, cell, operands);
      } else if (info.subject == Subject::Address) {
        b.emitRaw(op, suffix, {operands[0], 8, b.parameter(2), 4},
                  List<Value>(operands).subspan(1));
      } else if (info.suffix == Suffix::None) {
        b.emit(op, operands);
      } else {
        b.emit(op, suffix, operands);
      }
      b.ret();
      if (!b.finish().ok()) continue;
      textOf(module);
      return module.optimize(Stage::Source, {.passes = "", .verify = true}).ok();
    }
  }
  return false;
}

TEST(Builder, EmitsEveryOpcodeThatHasNoMethodOfItsOwn) {
  using enum Op;
  const std::set<Op> others = {Dead,         Forward,     Param,           Phi,
                               Const,        Cmp,         GcTest,          GcFlag,
                               GcCall,       Barrier,     Caught,          LoadGlobal,
                               LoadConstant, StoreGlobal, FunctionAddress, SymbolAddress};
  for (size_t i = 0; i < kOpTable.size(); ++i) {
    const auto op = static_cast<Op>(i);
    if (others.contains(op) || isCall(op) || isTerminator(op)) continue;
    EXPECT_TRUE(canEmit(op)) << infoOf(op).name;
  }
}

TEST(Builder, KeepsAttributes) {
  Module module(presetModel());
  const Global constant = module.addGlobal("object", Type::Ref, {.isConstant = true});
  const Extern leaf = module.addExtern("leaf", {}, Type::Void, {.isLeaf = true});
  Builder b(module, module.addFunction("f", {Type::I32, Type::Ptr}, Type::I32,
                                       {.inlining = Inlining::Never}));
  const Block loop = b.newBlock({}, "a loop");
  const Block choose = b.newBlock({}, "choose");
  const Block done = b.newBlock({Type::I32}, "done");
  b.jump(loop);
  b.switchTo(loop);
  const Value length = b.emit(Op::Length, {b.loadGlobal(constant)}, Checks::Off);
  b.call(leaf);
  b.gcCall("poll");
  b.callIndirect(Callee::Host, Type::Void, b.parameter(1));
  b.storeRaw(Type::Bool, {b.parameter(1), 16},
             b.gcTest(b.emit(Op::GcState), kMarking | kWeakRoots));
  b.branch(b.gcFlag(kMarking), loop, choose, {1, 3, true});
  b.switchTo(choose);
  b.switchOn(b.parameter(0), {{7, {done, {length}}, 1}}, {done, {b.i32(-1)}}, 3);
  b.switchTo(done);
  b.ret(b.parameter(done, 0));
  must(b.finish());
  const std::string text = textOf(module);
  for (const char* part : {"noinline", "unchecked", "gc.call poll()", ", host", "probability 0.25",
                           "bounded", "[0.25, 0.75]", "marking|weak_roots", "+ 16]"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST(Builder, DropsUnreachableBlocksFinishedOrNot) {
  Module module(presetModel());
  Builder b(module, module.addFunction("f", {}, Type::I32));
  const Variable x = b.newVariable(Type::I32);
  const Block dead = b.newBlock({}, "dead");
  const Block done = b.newBlock();
  b.newBlock({Type::F32}, "unfinished");
  b.set(x, b.i32(1));
  b.jump(done);
  b.switchTo(dead);
  b.set(x, b.add(b.get(x), b.i32(99)));
  b.jump(done);
  b.switchTo(done);
  b.ret(b.get(x));
  must(b.finish());
  EXPECT_THAT(textOf(module), testing::AllOf(HasSubstr("return 1"), Not(HasSubstr("dead")),
                                             Not(HasSubstr("unfinished"))));
}

class Built : public OnEachTarget {};
INSTANTIATE_ON_EACH_TARGET(Built);

TEST_P(Built, RecursesBetweenFunctionsThatAreBuiltAtOnce) {
  const Function even = module.addFunction("even", {Type::I32}, Type::Bool);
  const Function odd = module.addFunction("odd", {Type::I32}, Type::Bool);
  Builder first(module, even);
  Builder second(module, odd);
  for (Builder* b : {&first, &second}) {
    const Block zero = b->newBlock();
    const Block more = b->newBlock();
    b->branch(b->compare(Condition::Eq, b->parameter(0), b->i32(0)), zero, more);
    b->switchTo(more);
    b->ret(b->call(b == &first ? odd : even, {b->sub(b->parameter(0), b->i32(1))}));
    b->switchTo(zero);
    b->ret(b->boolean(b == &first));
  }
  must(second.finish());
  must(first.finish());
  const Code code = must(createEngine().compile(module, kVerified));
  EXPECT_EQ(run(code, even, {10}), 1U);
  EXPECT_EQ(run(code, code.find("odd"), {10}), 0U);
}

TEST_P(Built, DividesFloatsAndReportsTheLineOfATrap) {
  const Function f = module.addFunction("f", {Type::I32, Type::F64}, Type::F64);
  Builder b(module, f);
  b.setLine(41);
  const Value quotient = b.emit(Op::Div, {b.i32(12), b.parameter(0)});
  b.setLine(42);
  b.ret(b.emit(Op::Div, {b.emit(Op::Convert, Type::F64, {quotient}), b.parameter(1)}));
  must(b.finish());
  const Code code = must(createEngine().compile(module, kVerified));
  EXPECT_EQ(run(code, f, {4, std::bit_cast<uint64_t>(2.0)}), std::bit_cast<uint64_t>(1.5));
  const Outcome outcome = must(code.invoke(&thread, f, {0, 0}));
  ASSERT_TRUE(outcome.trap);
  EXPECT_EQ(outcome.trap->kind, TrapKind::Divide);
  EXPECT_EQ(outcome.trap->line, 41U);
}

TEST_P(Built, UpdatesRawMemory) {
  const Function f = module.addFunction("f", {Type::I64}, Type::I32);
  std::array<int32_t, 4> words = {1, 2, 3, 4};
  Builder b(module, f);
  const Address word{b.pointer(words.data()), 4, b.parameter(0), 4};
  const Value old = b.loadRaw(Type::I32, word);
  b.storeRaw(Type::I32, word, b.mul(old, b.i32(10)));
  b.ret(old);
  must(b.finish());
  EXPECT_EQ(run(must(createEngine().compile(module, kVerified)), f, {1}), 3U);
  EXPECT_THAT(words, testing::ElementsAre(1, 2, 30, 4));
}

}  // namespace
}  // namespace weir::jit
