#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ir/graph/builder.h"
#include "ir/text/printer.h"
#include "tests/unit/ir/parsed.h"

namespace weir::test {
namespace {

using testing::HasSubstr;

std::string reprint(std::string_view source) { return printModule(Parsed(source).module); }

void expectCanonical(const std::string& source) { EXPECT_EQ(reprint(source), source); }

TEST(RoundTrip, SymbolsAndCalls) {
  expectCanonical(R"(extern @host(i32, ref) -> i64
extern @quick() leaf
global @count: u8
global @root: ref const

func @f(%o: ref) -> i32 {
entry:
  %a = call @host(1, null)
  call @quick()
  %n = load_global @count
  store_global @count, 7
  %self = address @f
  %root = load_global @root
  %b = call_indirect.i32 %self(%root)
  %host = address @host
  call_indirect %host(const.i32 1, %o), host
  %count = address @count
  call_indirect null(%count), leaf
  %c = call @f(%o), catches, state 3(%n, const.f64 1.5), 18446744073709551615()
  %e = caught
  throw %e, unchecked
}
)");
}

TEST(RoundTrip, ASpellingTakesTheRowOfWhatItNames) {
  Parsed parsed(R"(func @f() {
    %function = address @f
    %symbol = address @c
    %variable = load_global @v
    %constant = load_global @c
    %leaf = call @leaf()
    return
  }
  global @v: i16
  global @c: ref const
  extern @leaf() -> i32 leaf)");
  const auto node = [&](std::string_view name) { return parsed.function()[parsed.value(name)]; };
  EXPECT_EQ(node("function").op, Op::FunctionAddress);
  EXPECT_EQ(node("symbol").op, Op::SymbolAddress);
  EXPECT_EQ(node("variable").op, Op::LoadGlobal);
  EXPECT_EQ(node("variable").storage, Type::I16);
  EXPECT_EQ(node("variable").type, Type::I32);
  EXPECT_EQ(node("constant").op, Op::LoadConstant);
  EXPECT_EQ(node("leaf").op, Op::CallExtern);
  EXPECT_TRUE(node("leaf").isLeafCall());
}

TEST(RoundTrip, ParentsTagsAndAtomics) {
  expectCanonical(R"(struct A { x: i32, y: i64 }
struct B : A tag 0x40 { x: i64 }

func @f(%o: ref, %p: ptr) {
entry:
  %tag = tag_of %o
  %array = new_array.i64 4, %tag
  %a = fetch_add A.x %o, 1
  %b = fetch_or B.x %o, 2
  %c = fetch_xor_elem.i64 %array, %a, %b, unchecked
  %d = fetch_and_raw.i32 [%p + %c*4 + 8], -1
  release
  fence
  unreachable
}
)");
  EXPECT_THAT(reprint("struct A { y: i64 }\nstruct B : A {}\n"
                      "func @f(%o: ref) {\nstore B.y %o, 1\nreturn\n}"),
              HasSubstr("store A.y %o, 1"));
}

TEST(RoundTrip, Switches) {
  const std::string printed = reprint(R"(func @f(%v: i64, %i: i32) -> i32 {
    switch %v, done(0), [
      -1: done(1),  ; A comment.
      0x100000000: table
    ], probabilities [1, 2, 4]
  table:
    jump_table %i, [done(2), done(3), done(2), done(3), done(2), done(3), done(2), done(3), empty]
  empty:
    switch const.i32 1, done(4), [], probabilities [1e308]
  done(%r: i32):
    return %r
  })");
  EXPECT_THAT(printed, HasSubstr("switch %v, done(0), [-1: done(1), 4294967296: table], "
                                 "probabilities [0.14285714285714285, 0.2857142857142857, 0.57"));
  EXPECT_THAT(printed, HasSubstr("switch const.i32 1, done(4), [], probabilities [1]\n"));
  expectCanonical(printed);
}

TEST(RoundTrip, SugarPrintsExpanded) {
  const std::string printed = reprint(R"(func @f(%ok: bool, %x: i32) -> i32 {
    guard %ok, 7(%x), 8
    %r = call @f(true, %x), catch handler(%x)
    return %r
  handler(%e: ref, %old: i32):
    exit 9(%e, %old)
  })");
  EXPECT_THAT(printed, testing::ContainsRegex("branch %ok, b., b., probability 0.9999"));
  EXPECT_THAT(printed, HasSubstr("  exit 7(%x), 8()\n"));
  EXPECT_THAT(printed, HasSubstr("  %r = call @f(true, %x), catches\n  %0 = caught\n"
                                 "  %1 = cmp.ne %0, null\n  branch %1, handler(%0, %x), b"));
  expectCanonical(printed);
}

// The schedule may put it there, and its spelling is that of a pinned opcode.
TEST(RoundTrip, AFloatDivisionMayLieBetweenACallAndItsCaught) {
  expectCanonical(reprint(R"(func @f(%x: f64) -> f64 {
    %r = call @f(%x), catches
    %q = div %r, %x
    %e = caught
    return %q
  })"));
}

TEST(RoundTrip, NamesMayHoldAnyBytes) {
  std::string everyByte;
  for (int byte = 255; byte >= 0; --byte) everyByte += static_cast<char>(byte);
  const auto model = preset::createModel({});
  for (const std::string& name : std::initializer_list<std::string>{
           "", "7", "-1", "a.b", ".", "null", "func", "tag", "at", "const.i32", "$x", "\"", "\\",
           "a\".\"b", "java/util/HashMap.get(I)V", everyByte}) {
    SCOPED_TRACE(name);
    Module module(*model);
    const StructId type = must(module.addStruct(name, {{.name = name, .type = Type::I32}}));
    must(module.addStruct(name + "2", {}, {.parent = type}));
    module.addSymbol({.name = name + "2"});
    Function& function = module[module.addFunction(Function(name, {Type::Ref}, Type::Void))];
    function[function.parameter(0)].name = function.addName(name);
    const RegionId block = function.addRegion(function.addName(name));
    Builder builder(function);
    builder.jump(block);
    builder.appendTo(block);
    builder.emit({.op = Op::Load, .type = Type::I32, .storage = Type::I32}, function.parameter(0));
    builder.emit({.op = Op::New, .type = Type::Ref});
    builder.emit({.op = Op::Call}, function.parameter(0));
    builder.jump(block);

    const std::string printed = printModule(module);
    const Module read = must(parseModule(*model, printed));
    EXPECT_EQ(printModule(read), printed);
    EXPECT_EQ(read[type].name, name);
    EXPECT_EQ(read[FieldId{0}].name, name);
    EXPECT_EQ(read[SymbolId{0}].name, name + "2");
    EXPECT_EQ(read[FunctionId{0}].name(), name);
  }
}

}  // namespace
}  // namespace weir::test
