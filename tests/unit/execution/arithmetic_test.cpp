// Arithmetic has three implementations: the interpreter's, the peepholes' and the back end's. Each
// instruction runs with its operands as parameters and as constants, which reaches all of them.
#include <string>
#include <vector>

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/unit/execution/operations.h"

namespace weir::test {
namespace {

// Each row is: opcode, then each operand and the result as type:literal.
constexpr std::string_view kKnownResults = R"(
add i32:2147483647 i32:1 i32:-2147483648
add i64:9223372036854775807 i64:1 i64:-9223372036854775808
add i64:1 i64:0x80000000 i64:2147483649
add ptr:0x10 i64:-1 ptr:0xf
sub i32:-2147483648 i32:1 i32:2147483647
sub i64:0 i64:-2147483648 i64:2147483648
mul i32:65536 i32:65536 i32:0
mul i32:-2147483648 i32:-1 i32:-2147483648
mul i64:0x100000001 i64:0x100000001 i64:8589934593
neg i32:-2147483648 i32:-2147483648
neg i64:5 i64:-5
div i32:-7 i32:2 i32:-3
div i32:7 i32:-2 i32:-3
div i32:-2147483648 i32:-1 i32:-2147483648
div i64:-9223372036854775808 i64:-1 i64:-9223372036854775808
div i64:-1 i64:4 i64:0
div i32:1 i32:0 i32:trap_divide
rem i32:-7 i32:2 i32:-1
rem i32:7 i32:-4 i32:3
rem i32:-2147483648 i32:-1 i32:0
rem i64:-9223372036854775808 i64:-1 i64:0
rem i64:0 i64:0 i64:trap_divide
and i64:-1 i64:0xffffffff i64:4294967295
or i64:1 i64:0x80000000 i64:2147483649
xor i32:-1 i32:5 i32:-6
and bool:true bool:false bool:false
or bool:true bool:false bool:true
xor bool:true bool:true bool:false
shl i32:1 i32:31 i32:-2147483648
shl i32:1 i32:33 i32:2
shl i64:1 i32:33 i64:8589934592
shl i64:1 i64:-1 i64:-9223372036854775808
shr i32:-1 i32:28 i32:15
shr i32:-1 i32:32 i32:-1
shr i64:-1 i32:60 i64:15
sar i32:-16 i32:2 i32:-4
sar i64:-16 i32:66 i64:-4
cmp.lt i32:-1 i32:0 bool:true
cmp.ult i32:-1 i32:0 bool:false
cmp.gt i64:0x100000000 i64:1 bool:true
cmp.uge i64:-1 i64:1 bool:true
cmp.eq f64:0.0 f64:-0.0 bool:true
cmp.eq f64:nan f64:nan bool:false
cmp.ne f32:nan f32:nan bool:true
cmp.lt f64:nan f64:1.0 bool:false
cmp.le f32:1.0 f32:nan bool:false
cmp.gt f32:nan f32:1.0 bool:false
cmp.ge f64:1.0 f64:nan bool:false
select bool:true i64:1 i64:2 i64:1
select bool:false f64:1.0 f64:-0.0 f64:-0.0
sext.i64 i32:-1 i64:-1
zext.i64 i32:-1 i64:4294967295
zext.i32 bool:true i32:1
trunc.i32 i64:0x180000000 i32:-2147483648
add f64:0.1 f64:0.2 f64:0.30000000000000004
add f32:16777216.0 f32:1.0 f32:16777216.0
add f64:-0.0 f64:0.0 f64:0.0
add f64:-0.0 f64:-0.0 f64:-0.0
sub f64:inf f64:inf f64:nan
sub f64:0.0 f64:0.0 f64:0.0
mul f64:inf f64:0.0 f64:nan
mul f32:-1.0 f32:0.0 f32:-0.0
mul f32:3e38 f32:2.0 f32:inf
neg f64:0.0 f64:-0.0
neg f32:-inf f32:inf
div f64:1.0 f64:-0.0 f64:-inf
div f32:0.0 f32:0.0 f32:nan
div f32:1.0 f32:3.0 f32:0.33333334
rem f64:5.5 f64:-2.0 f64:1.5
rem f64:-4.0 f64:2.0 f64:-0.0
rem f32:1.0 f32:0.0 f32:nan
rem f32:3.0 f32:inf f32:3.0
rem f64:1e300 f64:7.0 f64:1.0
convert.i32 f64:-2.9 i32:-2
convert.i32 f64:nan i32:0
convert.i32 f64:1e10 i32:2147483647
convert.i32 f32:-inf i32:-2147483648
convert.i64 f32:nan i64:0
convert.i64 f64:1e19 i64:9223372036854775807
convert.i64 f64:-1e19 i64:-9223372036854775808
convert.f32 i32:16777217 f32:16777216.0
convert.f32 i64:0x4000004000000001 f32:4.6116866e+18
convert.f64 i64:9007199254740993 f64:9007199254740992.0
convert.f64 i32:-1 f64:-1.0
convert.f64 f32:0.1 f64:0.10000000149011612
convert.f32 f64:1e300 f32:inf
bitcast.i32 f32:-0.0 i32:-2147483648
bitcast.f64 i64:0x3ff0000000000000 f64:1.0
bitcast.i64 ptr:0x2a i64:42
)";

TEST(Arithmetic, FollowsJavasRules) {
  Configurations configurations = onEachTarget();
  configurations.push_back(plain(Form::Source));
  configurations.push_back(plain(Form::Optimized));
  for (const auto& row :
       Strings(absl::StrSplit(std::string(kKnownResults), '\n', absl::SkipEmpty()))) {
    const Strings words = absl::StrSplit(row, ' ');
    Instruction instruction{words[0]};
    Strings operands;
    for (size_t i = 1; i < words.size(); ++i) {
      const Strings parts = absl::StrSplit(words[i], ':');
      instruction.operandTypes.push_back(parts[0]);
      operands.push_back(parts[1]);
    }
    instruction.resultType = instruction.operandTypes.back();
    const std::string expected = operands.back() == "trap_divide" ? "trap divide" : operands.back();
    operands.pop_back();

    for (unsigned constants = 0; constants < 1U << operands.size(); ++constants) {
      const std::string source = wrap(instruction, operands, constants, "f");
      for (const Configuration& configuration : configurations) {
        EXPECT_EQ(plainNan(Session(source, configuration).call("f", operands)), expected)
            << configuration.describe() << "\n"
            << source;
      }
    }
  }
}

TEST(Arithmetic, CompiledOperationsAgreeWithTheInterpreter) {
  for (const std::string& type : kNumberTypes) {
    for (const char* opcode : {"add", "sub", "mul", "div", "rem"}) {
      expectAgreement({opcode, {type, type}, type});
    }
    expectAgreement({"neg", {type}, type});
    expectAgreement({"select", {"bool", type, type}, type});
  }
  for (const char* type : {"i32", "i64", "bool"}) {
    for (const char* opcode : {"and", "or", "xor"}) expectAgreement({opcode, {type, type}, type});
  }
  for (const std::string& type : kIntegerTypes) {
    for (const std::string& count : kIntegerTypes) {
      for (const char* opcode : {"shl", "shr", "sar"})
        expectAgreement({opcode, {type, count}, type});
    }
  }
}

TEST(Arithmetic, CompiledConversionsAgreeWithTheInterpreter) {
  for (const std::string& from : kNumberTypes) {
    for (const std::string& to : kNumberTypes) {
      if (from == to) continue;
      if (from[0] == 'f' || to[0] == 'f') expectAgreement({"convert." + to, {from}, to});
      if (from.substr(1) == to.substr(1)) expectAgreement({"bitcast." + to, {from}, to});
    }
  }
  expectAgreement({"sext.i64", {"i32"}, "i64"});
  expectAgreement({"zext.i64", {"i32"}, "i64"});
  expectAgreement({"zext.i64", {"bool"}, "i64"});
  expectAgreement({"trunc.i32", {"i64"}, "i64", "%wide = zext.i64 %r\nreturn %wide"});
}

// A back end fuses a comparison into a branch or a select, and may negate it on the way.
TEST(Arithmetic, CompiledComparisonsAgreeWithTheInterpreter) {
  const Strings uses = {
      "%n = zext.i32 %r\nreturn %n",
      "branch %r, yes, no\nyes:\nreturn 7\nno:\nreturn 9",
      "%not = xor %r, true\nbranch %not, yes, no, probability 0.01\nyes:\nreturn 7\nno:\nreturn 9",
      "%n = select %r, const.i32 7, 9\nreturn %n",
  };
  for (const std::string& type : kNumberTypes) {
    for (const std::string_view condition : kConditionNames) {
      if (condition[0] == 'u' && type[0] == 'f') continue;
      for (const std::string& use : uses) {
        expectAgreement({fmt::format("cmp.{}", condition), {type, type}, "i32", use});
      }
    }
  }
}

// A back end makes one instruction of two or three nodes.
TEST(Arithmetic, FusedOperationsAgreeWithTheInterpreter) {
  const Strings uses = {
      "%s = add %r, %p0",
      "%s = sub %p0, %r",
      "%s = sub %r, %p0",
      "%s = xor %p0, %r",
      "%s = and %r, 0x1ff",
      "%t = xor %r, -1\n%s = and %t, %p0",
      "%c = cmp.ult %p0, %r\n%s = select %c, %p0, 0",
      "%t = and %p0, %r\n%c = cmp.eq %t, 0\n%s = select %c, 0, %p0",
      "%c = cmp.ne %r, 0\nbranch %c, yes, no\nyes:\nreturn 7\nno:\n%s = neg %p0",
  };
  for (const std::string& type : kIntegerTypes) {
    for (const std::string& use : uses) {
      for (const char* opcode : {"shl", "shr", "sar", "mul", "and"}) {
        expectAgreement({opcode, {type, type}, type, use + "\nreturn %s"});
      }
    }
  }
  for (const char* count : {"0", "4", "5"}) {
    for (const char* use : {"%s = sub 99, %t", "%c = cmp.lt %w, %t\n%s = zext.i64 %c"}) {
      expectAgreement(
          {"add",
           {"i32", "i32"},
           "i64",
           fmt::format("%w = zext.i64 %p0\n%x = sext.i64 %r\n%t = shl %x, {}\n{}\nreturn %s", count,
                       use)});
    }
  }
}

// On both sides of what each kind of instruction can hold.
TEST(Arithmetic, ImmediatesAgreeWithTheInterpreter) {
  const Strings narrow = {"4095",       "4096",       "4097",       "-4095",
                          "-4096",      "-4097",      "0xfff000",   "0x1000000",
                          "0x0f0f0f0f", "0xffff1234", "0x1234ffff", "0x12345678"};
  Strings wide = narrow;
  wide.insert(wide.end(),
              {"0xffff5678ffff1234", "0x123400005678", "0xff00ff00ff00ff00", "0x123456789abcdef0"});
  for (const std::string& type : kIntegerTypes) {
    for (const std::string& constant : type == "i32" ? narrow : wide) {
      expectAgreement(
          {"neg",
           {type},
           type,
           fmt::format("%a = add %r, {0}\n%b = and %p0, {0}\n%c = xor %a, %b\n%d = or %c, {0}\n"
                       "%less = cmp.lt %p0, {0}\n%e = select %less, %d, %a\n"
                       "%below = cmp.ult %r, {0}\n%f = select %below, %c, %e\n"
                       "%g = and %a, {0}\n%none = cmp.eq %g, 0\n%h = select %none, %b, %f\n"
                       "%i = mul %h, 31\n%j = add %i, %e\nreturn %j",
                       constant)});
    }
  }
}

}  // namespace
}  // namespace weir::test
