#include "tests/unit/ir/diagnostics.h"

#include "ir/analysis/verifier.h"
#include "ir/limits.h"
#include "tests/unit/support/cases.h"

namespace weir::test {
namespace {

using testing::StartsWith;

TEST_F(Diagnostics, Characters) {
  inFile("struct S { a: i32 } `#", "unexpected character '#'; a comment starts with ';'");
  inFile("struct S { a: i32 } `~", "unexpected character '~'");
  inFile("struct `\xC3\x89 {}", "unexpected byte 0xc3");
  inFile(std::string("`\0", 2), "unexpected byte 0x00");
  inBody("%x = add `%, 1", "expected a name after '%'");
  inFile("func `@() {}", "expected a name after '@'");
}

TEST_F(Diagnostics, Structs) {
  inFile("`class S {}",
         "expected a declaration (func, struct, extern, global, model), found 'class'");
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
  inFile("func @f() `hot { return }", "expected '{'");
  inFile("func @f() stage(`late) { return }", "expected a stage");
  inFile("func @f() { return }\nfunc `@f() { return }", "function '@f' is already defined");
  inFile("func @f() {\nreturn\n`func @g() { return }", "expected '}' to end '@f'");
  inFile("func @f() {\nreturn\n`", "expected '}' to end '@f', found the end of the file");
}

TEST_F(Diagnostics, Blocks) {
  inFile("func @f() {`}", "a terminator, such as 'jump' or 'return', to end the block");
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

TEST_F(Diagnostics, QuotesAndBrackets) {
  inFile("func @`\"f() {\nreturn\n}", "this quoted name does not end on its line");
  inFile(R"(struct "a`\n" {})", "expected an escape");
  inFile(R"(struct "a`\x4" {})", "expected an escape");
  inFile("struct \"a`\\", "expected an escape");
  inFile("struct \"a`\t\" {}", "write this byte of a name as \\x09");
  inFile("struct S {}\nstruct `\"\\x53\" {}", "is already defined");
  inBody("call @host`(1\ncall @host(2)", "this '(' is never closed");
  inBody("%x = load_raw.i32 `[%p + 8)", "this '[' is never closed");
  inBody("call @host(1)`)", "expected the end of the line");
}

TEST_F(Diagnostics, ParentsAndTags) {
  inFile("struct B : `A {}\nstruct A {}", "(or not yet defined) parent struct 'A'");
  inFile("struct A : `A {}", "parent struct 'A'");
  inFile("struct A tag `{}", "expected a tag");
  inFile("struct `A tag -1 {}", "does not fit the model's tag mask");
  inFile("struct A { a: i64 }\nstruct `B : A { b: i32 at 12 }", "overlaps");
  inFile("struct A {}\nstruct B : A { b: i32 }\nfunc @f(%o: ref) {\nstore A.`b %o, 1\nreturn\n}",
         "struct 'A' has no field 'b'");
}

TEST_F(Diagnostics, Symbols) {
  inFile("extern @f(`%x: i32)", "expected a type");
  inFile("extern @f() `const", "expected 'leaf' or the end of the line");
  inFile("global @g: `weak", "expected a type");
  inFile("global @g: i32\nextern `@g()", "symbol '@g' is already defined");
  inFile("global @g: i32\nfunc `@g() { return }", "symbol '@g' is already defined");
  inFile("func @g() { return }\nglobal `@g: i32", "function '@g' is already defined");
  inBody("call `@count()", "'@count' is a global, not a function");
  inBody("%x = load_global `@host", "'@host' is a function, not a global");
  inBody("store_global `@f, 1", "'@f' is a function, not a global");
  inBody("store_global `@k, null", "'@k' is const");
  inBody("store_global @count, `%i", "expected i64, found i32");
  inBody("`store_global @count", "takes 1 operand here, not 0");
  inBody("`call @host(1, 2)", "'call' takes 1 operand here, not 2");
  inBody("`call @void(%i)", "'call' takes 0 operands here, not 1");
  inBody("call_indirect `%l()", "expected ptr, found i64");
  inBody("call_indirect %p(`1)", "nothing gives '1' a type");
  inBody("call_indirect %p(), leaf, `host", "'leaf' or 'host', not both");
  inBody("call @void(), `host", "an attribute of 'call'");
}

TEST_F(Diagnostics, Switches) {
  inBody("switch `%d, a, []\na:", "expected i32 or i64, found f64");
  inBody("switch %i, a, [-1: a, `0xffffffff: a]\na:", "case -1 is given twice");
  inBody("switch %i, a, [`0x100000000: a]\na:", "does not fit in i32");
  inBody("switch %i, a, [`%i: a]\na:", "expected a case");
  inBody("switch %i, a, [1: a], probabilities `[1]\na:", "each of the 2 edges, found 1");
  inBody("switch %i, a, [1: a], probabilities `[0, 0]\na:", "cannot all be 0");
  inBody("switch %i, a, [1: a], probabilities [1, `-1]\na:", "finite and not negative");
  inBody("switch %i, a, [1: a], probabilities [1, `inf]\na:", "finite and not negative");
  inBody("jump_table %i, `[]\na:", "needs at least one label");
  inBody("jump_table `%l, [a]\na:", "expected i32, found i64");
}

TEST_F(Diagnostics, ExceptionsAndExits) {
  inBody("%e = `caught", "must come straight after a call that catches");
  inBody("call @void(), catches\n`safepoint", "expected 'caught' after a call that catches");
  inBody("call @void(), leaf, `catches", "a leaf call cannot catch");
  inBody("call @pure(), `catch a\nreturn\na(%e: ref):", "a leaf call cannot catch");
  inBody("call @void(), catch `a\nreturn\na:", "must be a ref, for the exception");
  inBody("call @void(), catch `a(1)\nreturn\na(%e: ref):", "0 arguments after the exception");
  inBody("call @void(), catch a, `catch a\nreturn\na(%e: ref):", "'catch' is given twice");
  inBody("call @void(), catch a\n%x = add %i, 1\nreturn\na(%e: ref):\n%y = neg `%x",
         "does not dominate");
  inBody("call @host(1), `state 1()", "an attribute of 'call'");
  inFile("func @f() stage(polled) {\n`call @f(), state 1\nreturn\n}", "this 'call' has state");
  inBody("exit `%i\na:", "expected a frame");
  inBody("exit 1(`null)\na:", "as in 'const.ref null'");
  inBody("guard `%i, 1()", "expected bool, found i32");
  inBody("`%x = guard %b, 1()", "this 'guard' gives no value");
  inBody("throw `%i\na:", "expected ref, found i32");
}

TEST_F(Diagnostics, SuggestWhatWasMeant) {
  inFile("`strcut S {}", "did you mean 'struct'?");
  inFile("struct S { a: `u32 }", "did you mean 'f32'?");
  inFile("func @f() `noinlin { return }", "did you mean 'noinline'?");
  inFile("func @f() stage(`expand) { return }", "did you mean 'expanded'?");
  inFile("struct Node {}\nfunc @f() {\nnew `node\nreturn\n}", "did you mean 'Node'?");
  inFile("struct A { next: ref }\nstruct B : A {}\nfunc @f(%o: ref) {\nload B.`nxet %o\nreturn\n}",
         "did you mean 'next'?");
  inBody("%x = `laod S.n %r", "did you mean 'load'?");
  inBody("%x = `load_elm.i32 %r, 0", "did you mean 'load_elem'?");
  inBody("`ret", "did you mean 'return'?");
  inBody("`br done\ndone:", "did you mean 'branch' or 'jump'?");
  inBody("%x = `phi %i, 1", "give the block a parameter");
  inBody("`check.nul %r", "did you mean 'check.null'?");
  inBody("`gaurd %b, 1()", "did you mean 'guard'?");
  inBody("%x = `new_array.bol 1", "did you mean 'bool'?");
  inBody("%x = `cmp.lte %i, 1", "did you mean 'le'?");
  inBody("call `@hots(1)", "did you mean 'host'?");
  inBody("%x = load_global `@cuont", "did you mean 'count'?");
  inBody("jump `dnoe\ndone:", "did you mean 'done'?");
  inBody("%total = add %i, 1\n%x = neg `%totl", "did you mean 'total'?");
  inBody("%x = length %r, `uncheked", "did you mean 'unchecked'?");
  inBody("%x = gc.flag `markng", "did you mean 'marking'?");
  inBody("gc.call `pol()", "did you mean 'poll'?");
  const std::string far(parseModule(*model, "func @f() {\nfrobnicate\n}").status().message());
  EXPECT_THAT(far, testing::HasSubstr("unknown instruction 'frobnicate'\n"));
}

std::string repeated(std::string_view format, size_t count) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += fmt::format(fmt::runtime(format), i, i + 1);
  return text;
}

TEST_F(Diagnostics, Limits) {
  const std::string longest(limits::kNameBytes, 'a');
  EXPECT_TRUE(parseModule(*model, "global @" + longest + ": i32").ok());
  inFile("global @`" + longest + "a: i32", "limit of 65536 bytes in this name");
  inFile("\n`;" + std::string(limits::kLineBytes, ' '), "limit of 16777216 bytes in this line");
  EXPECT_THAT(
      std::string(
          parseModule(*model, std::string(limits::kFileBytes + 1, '\n')).status().message()),
      testing::HasSubstr("limit of 134217728 bytes in this file"));
  const std::string commas = repeated(std::string(1023, ',') + "\n", limits::kTokens / 1024);
  inFile(commas + "`,", "limit of 33554432 tokens");
  const std::string parameters = repeated("%p{0}: i32, ", Function::kMostParameters - 1);
  EXPECT_TRUE(parseModule(*model, "func @f(" + parameters + "%x: i32) { return }").ok());
  inFile("func @f(" + parameters + "%x: i32, `%y: i32) { return }", "limit of 255 items");
  inFile("extern @f(" + repeated("i32, ", Function::kMostParameters) + "`i32)",
         "limit of 255 items");
  inBody("call_indirect %p(" + repeated("%i, ", Function::kMostParameters) + "`%i)",
         "limit of 255");
  inBody("add " + repeated("%i, ", Function::kMostParameters) + "`%i", "limit of 255 operands");
  inBody("exit 1(" + repeated("1,", limits::kListItems) + "`1)", "limit of 1048576 items");
  inBody("call @f((((((((`(", "limit of 8 nested brackets");
  inFile("struct S0 {}\n" + repeated("struct S{1} : S{0} {{}}\n", limits::kAncestors) +
             "struct `T : S255 {}",
         "limit of 255 ancestors");
  inFile("struct A {" + repeated("f{0}: i8,", 4096) + "}\n" +
             repeated("struct S{0} : A {{}}\n", 1023) + "struct T : `A {}",
         "limit of 4194304 fields");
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
