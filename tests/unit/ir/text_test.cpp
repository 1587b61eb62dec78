#include <set>
#include <sstream>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ir/analysis/verifier.h"
#include "ir/text/literal.h"
#include "ir/text/printer.h"
#include "tests/unit/ir/parsed.h"

namespace weir::test {
namespace {

std::string reprint(std::string_view source) { return printModule(Parsed(source).module); }

TEST(Literals, PrintTheShortestTextThatReadsBack) {
  const auto again = [](Type type, std::string_view text) {
    return formatLiteral(type, must(parseLiteral(type, text)));
  };
  EXPECT_EQ(again(Type::I32, "0xffffffff"), "-1");
  EXPECT_EQ(again(Type::I32, "-0x80000000"), "-2147483648");
  EXPECT_EQ(again(Type::I32, "010"), "10");
  EXPECT_EQ(again(Type::I64, "18446744073709551615"), "-1");
  EXPECT_EQ(again(Type::F64, "3"), "3.0");
  EXPECT_EQ(again(Type::F64, "-0.0"), "-0.0");
  EXPECT_EQ(again(Type::F64, "1E+22"), "1e+22");
  EXPECT_EQ(again(Type::F64, "5e-324"), "5e-324");
  EXPECT_EQ(again(Type::F32, "0.1"), "0.1");
  EXPECT_EQ(again(Type::F32, "-inf"), "-inf");
  EXPECT_EQ(again(Type::F32, "nan"), "nan");
  EXPECT_EQ(again(Type::F32, "nan.0x7f800001"), "nan.0x7f800001");
  EXPECT_EQ(again(Type::F64, "nan.0xfff8000000000000"), "nan.0xfff8000000000000");
  EXPECT_EQ(again(Type::Ptr, "0"), "null");
  EXPECT_EQ(again(Type::Ptr, "255"), "0xff");
}

TEST(Text, LayoutAndBlockOrderDoNotChangeTheCanonicalForm) {
  const std::string canonical = R"(struct S { a: i32, b: ref at 16 }

func @f(%o: ref, %n: i32) -> i32 noinline {
entry:
  jump loop(0)
loop(%i: i32):
  %more = cmp.lt %i, %n
  branch %more, body, done
body:
  store S.a %o, %i
  %next = add %i, 1
  jump loop(%next)
done:
  return %i
}
)";
  EXPECT_EQ(reprint(canonical), canonical);
  EXPECT_EQ(
      reprint("\xEF\xBB\xBF; caf\xC3\xA9\r\nfunc @f(%o:ref,\r\n\t%n:i32)->i32\r\nnoinline\r\n{\r\n"
              "jump loop(0x0)\r\ndone():return %i\r\n"
              "body:\r\n%next=add %i,1\r\n%unused=mul %i,%i\r\nstore S.a %o,%i\r\n"
              "jump loop(%next)\r\ndead:\r\njump body\r\n"
              "loop(%i:i32):\r\n%more=cmp.lt %i,%n\r\nbranch %more,body(),done}\r\n"
              "struct S {\r\na:i32\r\nb:ref at 0x10,\r\n}"),
      canonical);
}

TEST(Text, TheParserFoldsNothing) {
  EXPECT_THAT(reprint("func @f(%x: i32) -> i32 {\n%a = add %x, 0\n%b = add %x, 0\n"
                      "%c = sub %a, %b\nreturn %c\n}"),
              testing::HasSubstr("%a = add %x, 0\n  %b = add %x, 0\n  %c = sub %a, %b\n"));
}

TEST(Text, AFirstBlockThatIsJumpedToMovesOutOfTheEntry) {
  Parsed parsed("func @f(%b: bool) {\ntop:\nsafepoint\nbranch %b, top, out\nout:\nreturn\n}");
  EXPECT_EQ(verify(parsed.module, parsed.function()), absl::OkStatus());
  EXPECT_THAT(printModule(parsed.module),
              testing::HasSubstr("entry:\n  jump top\ntop:\n  safepoint\n"));
}

TEST(Text, AFirstBlockNamedEntryMayBeJumpedTo) {
  const std::string printed = reprint("func @f() {\nentry:\njump entry\n}");
  EXPECT_EQ(reprint(printed), printed);
}

TEST(Text, LoweredFormsAndAttributesSurvivePrinting) {
  const std::string source = R"(struct S { r: ref, w: weak }

func @f(%o: ref, %p: ptr, %l: i64, %i: i32) -> narrow stage(polled) {
entry:
  %t = thread
  %s = gc.state
  %active = gc.test %s, has_forwarded|marking
  branch %active, slow, done(null), probability 0.25
slow:
  check.null %o
  check.bounds %i, 8
  %v = load S.r %o, unchecked
  %w = barrier.lrb %v, %o, 8, combined
  barrier.satb %w, 8, unguarded
  %c = barrier.satb_cursor, unguarded
  store_raw.u16 [%p + %l*2 + -4], 7
  %won = cas_raw.ptr [%t + 16], %c, null
  %m = gc.call allocate(16)
  check.memory %m
  %new = init S %m
  publish
  acquire
  %n = encode %new
  %k = select %won, const.i64 1, 2
  store_raw.i64 [%m + %k*1], %k
  jump done(%n)
done(%result: narrow):
  return %result
}
)";
  const std::string printed = reprint(source);
  EXPECT_EQ(reprint(printed), printed);
  // A pure line may move, so the lines are compared as sets.
  const auto linesOf = [](const std::string& text) {
    std::multiset<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) lines.insert(line);
    return lines;
  };
  EXPECT_EQ(linesOf(printed), linesOf(source));
}

TEST(Structs, FieldsFillHolesAroundExactOffsets) {
  const Parsed parsed("struct S { a: i8, b: i64, c: i16, d: ref, e: i32 at 24 }\nstruct Empty {}");
  const StructType& type = parsed.module[StructId{0}];
  std::vector<uint32_t> offsets;
  for (const FieldId id : type.fields) offsets.push_back(parsed.module[id].offset);
  EXPECT_THAT(offsets, testing::ElementsAre(8, 16, 10, 12, 24));
  EXPECT_EQ(type.size, 32U);
  EXPECT_EQ(parsed.module[StructId{1}].size, preset::kMinObjectSize);
}

}  // namespace
}  // namespace weir::test
