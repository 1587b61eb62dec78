// Each sample marks with ` the place that its error must name.
#include <algorithm>
#include <string>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ir/analysis/verifier.h"
#include "tests/unit/ir/parsed.h"
#include "tests/unit/support/cases.h"

namespace weir::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class Diagnostics : public testing::Test {
 protected:
  void inFile(std::string source, const std::string& cause) const {
    SCOPED_TRACE(source);
    const size_t mark = source.find('`');
    const std::string before = source.substr(0, mark);
    const std::string place = fmt::format(
        "in.weir:{}:{}: error: ", std::ranges::count(before, '\n') + 1, mark - before.rfind('\n'));
    const std::string message(
        parseModule(*model, source.erase(mark, 1), "in.weir").status().message());
    EXPECT_THAT(message, StartsWith(place));
    EXPECT_THAT(message.substr(0, message.find('\n')), HasSubstr(cause));
  }

  void inBody(const std::string& lines, const std::string& cause) const {
    inFile(
        "struct S { n: i32, r: ref, w: weak, d: f64 }\n"
        "func @f(%i: i32, %l: i64, %d: f64, %b: bool, %r: ref, %p: ptr) {\n" +
            lines + "\nreturn\n}\n",
        cause);
  }

  std::unique_ptr<GcModel> model = preset::createModel({});
};

TEST_F(Diagnostics, Characters) {
  inFile("struct S { a: i32 } `#", "unexpected character '#'");
  inFile("struct `\xC3\x89 {}", "unexpected byte 0xc3");
  inFile(std::string("`\0", 2), "unexpected byte 0x00");
  inBody("%x = add `%, 1", "expected a name after '%'");
  inFile("func `@() {}", "expected a name after '@'");
}

TEST_F(Diagnostics, Structs) {
  inFile("`class S {}", "expected 'struct' or 'func', found 'class'");
  inFile("struct `{}", "expected the struct's name");
  inFile("struct S `a: i32", "expected '{'");
  inFile("struct S { a: i32\n`", "found the end of the file");
  inFile("struct S { a `i32 }", "expected ':'");
  inFile("struct S { a: `int }", "expected a type");
  inFile("struct S { a: `narrow }", "expected a type");
  inFile("struct S { a: i32 `b: i32 }", "expected ',' or '}'");
  inFile("struct S { a: i32, `a: i64 }", "field 'a' is already defined");
  inFile("struct S { `a.b: i32 }", "cannot hold a '.'");
  inFile("struct S {}\nstruct `S {}", "struct 'S' is already defined");
  inFile("struct S { a: i32 at `-8 }", "expected an offset in bytes");
  inFile("struct `S { a: i64 at 12 }", "field 'a' at offset 12 is not aligned");
  inFile("struct `S { a: i32 at 4 }", "overlaps the header or another field");
  inFile("struct `S { a: i64 at 8, b: i32 at 12 }", "field 'b' at offset 12 overlaps");
  inFile("struct `S { a: i64 at 0x7ffffff8 }", "is past the limit");
}

TEST_F(Diagnostics, FunctionHeaders) {
  inFile("func `f() {}", "expected the function's name");
  inFile("func @f `{ return }", "expected '('");
  inFile("func @f(`a: i32) { return }", "expected a parameter");
  inFile("func @f(%a: `i8) { return }", "expected a type");
  inFile("func @f(%a: i32 `%b: i32) { return }", "expected ',' or ')'");
  inFile("func @f(%a: i32, `%a: i32) { return }", "value '%a' is already defined");
  inFile("func @f() -> `weak { return }", "expected a type");
  inFile("func @f() `inline { return }", "expected '{'");
  inFile("func @f() stage(`late) { return }", "expected a stage");
  inFile("func @f() { return }\nfunc `@f() { return }", "function '@f' is already defined");
  inFile("func @f() {\nreturn\n`func @g() { return }", "expected '}' to end '@f'");
  inFile("func @f() {\nreturn\n`", "expected '}' to end '@f', found the end of the file");
}

TEST_F(Diagnostics, Blocks) {
  inFile("func @f() {`}", "'jump', 'branch' or 'return' to end the block");
  inBody("safepoint\n`next:", "to end the block");
  inBody("return\n`safepoint", "a label or '}' after the end of the block");
  inBody("jump `nowhere\nnext:", "unknown label 'nowhere'");
  inBody("jump a\na:\njump a\n`a:", "label 'a' is already defined");
  inBody("entry(`%x: i32):", "the entry block has only the function's parameters");
  inBody("jump `a\na(%x: i32):", "'a' takes 1 argument, not 0");
  inBody("jump `a(1, 2)\na:", "'a' takes 0 arguments, not 2");
  inBody("jump a(`%l)\na(%x: i32):", "expected i32, found i64");
  inBody("jump a(`1.5)\na(%x: i32):", "'1.5' is not a literal of type i32");
  inBody("branch `%i, a, a\na:", "expected bool, found i32");
  inBody("branch %b, a`\na:", "expected ','");
  inBody("branch %b, a, a, probability `1.5\na:", "a probability lies between 0 and 1");
  inBody("branch %b, a, a, probability `nan\na:", "a probability lies between 0 and 1");
}

TEST_F(Diagnostics, Values) {
  inBody("%x = add `%y, 1", "unknown value '%y'");
  inBody("%x = add `%x, 1", "does not dominate this use");
  inBody("%x = add `%y, 1\n%y = add %i, 1", "does not dominate this use");
  inBody("branch %b, a, c\na:\n%x = add %i, 1\njump c\nc:\n%y = add `%x, 1", "does not dominate");
  inBody("branch %b, c, a\na:\n%x = add %i, 1\njump c\nc:\n%y = add `%x, 1", "does not dominate");
  inBody("branch %b, a(1), c\na(%x: i32):\njump c\nc:\n%y = add `%x, 1", "does not dominate");
  inBody("`%i = add %i, 1", "value '%i' is already defined");
  inBody("`%x = store S.n %r, 1", "this 'store' gives no value");
  inBody("%x `add %i, 1", "expected '='");
  inBody("%x = `5", "expected an instruction");
}

TEST_F(Diagnostics, Literals) {
  inBody("%x = add `1, 2", "nothing gives '1' a type");
  inBody("%x = add %i, `4294967296", "does not fit in i32");
  inBody("%x = add %i, `-2147483649", "does not fit in i32");
  inBody("%x = add %l, `18446744073709551616", "does not fit in i64");
  inBody("%x = const.f32 `1e39", "does not fit in f32");
  inBody("%x = add %i, `12ab", "is not a literal of type i32");
  inBody("%x = add %i, `null", "is not a literal of type i32");
  inBody("%x = and %b, `1", "is not a literal of type bool");
  inBody("%x = cmp.eq %r, `0", "is not a literal of type ref");
  inBody("%x = const.f64 `nan.0x1", "is not a literal of type f64");
  inBody("%x = const.i32 `%i", "expected a literal");
  inBody("%x = add %i, `const.u8 1", "expected a value type after 'const.'");
}

TEST_F(Diagnostics, Instructions) {
  inBody("%x = `plus %i, 1", "unknown instruction 'plus'");
  inBody("%x = `add.i32 %i, 1", "'add' takes no suffix");
  inBody("%x = `cmp %i, 1", "'cmp' needs a suffix");
  inBody("%x = `cmp.less %i, 1", "'cmp' needs a suffix");
  inBody("%x = `new_array.weak 1", "'new_array' needs a suffix");
  inBody("%x = `add %i", "'add' takes 2 operands here, not 1");
  inBody("%x = `neg %i, %i", "'neg' takes 1 operand here, not 2");
  inBody("%x = add %i `%i", "expected the end of the line");
  inBody("%x = add %i,`", "expected a value or a literal, found the end of the line");
  inBody("%x = add %i, %i, `unchecked", "an operand or an attribute of 'add'");
  inBody("%x = new `T", "unknown struct 'T'");
  inBody("%x = load `n %r", "expected a field");
  inBody("%x = load S.`m %r", "struct 'S' has no field 'm'");
  inBody("call `@g()", "unknown function 'g'");
  inBody("`call @f(%i)", "'call' takes 6 operands here, not 1");
  inBody("`return 1\nrest:", "'return' takes 0 operands here, not 1");
  inFile("func @f() -> i32 {\n`return\n}", "'return' takes 1 operand here, not 0");
}

TEST_F(Diagnostics, Types) {
  inBody("%x = add %i, `%l", "expected i32, found i64");
  inBody("%x = add `%r, %r", "found ref");
  inBody("%x = add %p, `%p", "expected i64, found ptr");
  inBody("%x = shl `%d, 1", "expected i32 or i64, found f64");
  inBody("%x = div %d, `%i", "expected f64, found i32");
  inBody("%x = `cmp.lt %r, %r", "'cmp.lt' compares");
  inBody("%x = `cmp.ult %d, %d", "'cmp.ult' compares");
  inBody("%x = select `%i, %i, %i", "expected bool, found i32");
  inBody("%x = select %b, %i, `%l", "expected i32, found i64");
  inBody("%x = sext.i64 `%l", "expected i32, found i64");
  inBody("%x = `convert.i64 %i", "cannot turn i32 into i64");
  inBody("%x = `bitcast.f32 %l", "cannot turn i64 into f32");
  inBody("%x = bitcast.i64 `%r", "found ref");
  inBody("%x = load S.n `%p", "expected ref, found ptr");
  inBody("store S.r %r, `%i", "expected ref, found i32");
  inBody("%x = load_elem.i8 %r, `%l", "expected i32, found i64");
  inBody("%x = `cas S.w %r, null, null", "not weak");
  inBody("%x = `xchg S.d %r, 1.0", "not f64");
  inBody("call @f(%i, `%i, %d, %b, %r, %p)", "expected i64, found i32");
  inFile("func @f(%l: i64) -> i32 {\nreturn `%l\n}", "expected i32, found i64");
}

TEST_F(Diagnostics, LoweredForms) {
  inBody("%x = gc.flag `sweeping", "expected a GC flag");
  inBody("%x = `gc.flag marking|evacuation", "reads exactly one flag");
  inBody("%x = `barrier.wb %r", "GC model 'shenandoah' has no barrier 'wb'");
  inBody("gc.call `collect()", "has no runtime entry 'collect'");
  inBody("%x = load_raw.i32 `%p", "expected '['");
  inBody("%x = load_raw.i32 [%p + %l*`3]", "a scale of 1, 2, 4 or 8");
  inBody("%x = load_raw.i32 [%p + `0x80000000]", "a displacement has 32 bits");
  inBody("%x = load_raw.i32 [%p + `%i]", "expected i64, found i32");
  inBody("`store_raw.i32 [%p + 8]", "after its address");
  inFile("struct S {}\nfunc @f() stage(expanded) {\n%x = `new S\nreturn\n}",
         "'new' must be lowered before stage 'expanded'");
}

TEST_F(Diagnostics, ShowTheLineWithACaretWhateverEndsIt) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const std::string source = "func @f() {" + end + "\tjump away ; why" + end + "}" + end;
    EXPECT_EQ(parseModule(*model, source, "in.weir").status().message(),
              "in.weir:2:7: error: unknown label 'away'\n\tjump away ; why\n\t     ^");
  }
}

TEST_F(Diagnostics, ADamagedFileIsRefusedOrElseVerifies) {
  size_t refused = 0;
  const auto check = [&](const std::string& source) {
    const absl::StatusOr<Module> module = parseModule(*model, source, "in.weir");
    if (!module.ok()) {
      ++refused;
      ASSERT_THAT(std::string(module.status().message()), StartsWith("in.weir:")) << source;
      return;
    }
    for (const Function& function : module->functions()) {
      ASSERT_EQ(verify(*module, function), absl::OkStatus()) << source;
    }
  };
  for (const char* name : {"atomics", "irreducible"}) {
    const std::string& source = caseNamed(name).source;
    for (size_t at = 0; at < source.size(); ++at) {
      check(source.substr(0, at));
      check(std::string(source).erase(at, 1));
      check(std::string(source).erase(at, source.find('\n', at) - at));
      check(std::string(source).insert(at, 1, "\n(){},:%"[at % 8]));
    }
  }
  EXPECT_GT(refused, 0U);
}

}  // namespace
}  // namespace weir::test
