// Class files that javac would not write.
#include <unistd.h>

#include <gmock/gmock.h>

#include "examples/jvm/tests/support.h"

namespace weir::jvm {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

std::string u2(size_t value) { return {static_cast<char>(value >> 8), static_cast<char>(value)}; }
std::string utf8(const std::string& text) { return fmt::format("\x01{}{}", u2(text.size()), text); }

/// A class with one method, `static int f()`, which has two locals.
struct Sample {
  std::string code = "\x03\xac";
  std::string handlers{};
  std::string name = "Sample";
  std::string superclass = "java/lang/Object";
  std::string descriptor = "()I";
  size_t version = 61;

  std::string bytes() const {
    const std::string body =
        u2(4) + u2(2) + u2(0) + u2(code.size()) + code + u2(handlers.size() / 8) + handlers + u2(0);
    const std::string pool = utf8(name) + "\x07" + u2(1) + utf8(superclass) + "\x07" + u2(3) +
                             utf8("f") + utf8(descriptor) + utf8("Code");
    const std::string method =
        u2(kStatic) + u2(5) + u2(6) + u2(1) + u2(7) + u2(0) + u2(body.size()) + body;
    return u2(0xcafe) + u2(0xbabe) + u2(0) + u2(version) + u2(8) + pool + u2(kPublic) + u2(2) +
           u2(4) + u2(0) + u2(0) + u2(1) + method + u2(0);
  }
};

class ClassFiles : public testing::Test {
 protected:
  void SetUp() override { create_directories(folder_); }
  void TearDown() override { remove_all(folder_); }

  int32_t run(const std::string& bytes) {
    std::ofstream(folder_ / "Sample.class", std::ios::binary) << bytes;
    VmOptions options = testOptions();
    options.classPath.push_back(folder_);
    Vm vm(options);
    return static_cast<int32_t>(vm.call(vm.classes().findMethod("Sample.f")));
  }
  std::string errorIn(const Sample& sample) {
    return errorFrom([&] { run(sample.bytes()); });
  }

 private:
  std::filesystem::path folder_ = testing::TempDir() + fmt::format("weirjvm-{}", getpid());
};

TEST_F(ClassFiles, RunTheOpcodesThatJavacSeldomWrites) {
  // 5, 2, nop, swap, isub, ireturn.
  EXPECT_EQ(run(Sample{"\x08\x05\x00\x5f\x64\xac"s}.bytes()), -3);
  // goto_w over "1, ireturn".
  EXPECT_EQ(run(Sample{"\xc8\x00\x00\x00\x07\x04\xac\x05\xac"s}.bytes()), 2);
  // The result of a comparison with a NaN, as a value: fcmpl - fcmpg.
  const std::string nanAndZero = "\x0b\x0b\x6e\x0b";
  EXPECT_EQ(run(Sample{nanAndZero + "\x95" + nanAndZero + "\x96\x64\xac"}.bytes()), -2);
  // lcmp of 0 and 1.
  EXPECT_EQ(run(Sample{"\x09\x0a\x94\xac"}.bytes()), -1);
}

TEST_F(ClassFiles, NameTheFileAndTheCause) {
  EXPECT_THAT(errorFrom([&] { run("PK\x03\x04"); }),
              HasSubstr("Sample.class: it is not a class file"));
  EXPECT_THAT(errorFrom([&] { run(Sample().bytes() + "x"); }), HasSubstr("1 bytes too many"));
  EXPECT_THAT(errorIn({.version = 65}), HasSubstr("its version is 65"));
  EXPECT_THAT(errorIn({.name = "Other"}), HasSubstr("it holds class Other"));
  EXPECT_THAT(errorIn({.name = "\xff"}), HasSubstr("constant 1: byte 0xff starts no character"));
  EXPECT_THAT(errorIn({.superclass = "../Up"}),
              HasSubstr("constant 4: '../Up' is not a class name"));
  EXPECT_THAT(errorIn({.superclass = "Sample"}), HasSubstr("class Sample inherits from itself"));
  EXPECT_THAT(errorIn({.superclass = "java/lang/String"}),
              HasSubstr("cannot extend java.lang.String"));
  EXPECT_THAT(errorIn({.superclass = "Absent"}),
              HasSubstr("class Absent is not on the class path"));
  EXPECT_THAT(errorIn({.descriptor = "(V)I"}),
              HasSubstr("method f: '(V)I' is not a method descriptor"));
  EXPECT_THAT(errorIn({.descriptor = "(JI)I"}), HasSubstr("parameters do not fit"));
}

TEST_F(ClassFiles, NameThePlaceInTheCode) {
  EXPECT_THAT(errorIn({""}), HasSubstr("method f: it must have code"));
  EXPECT_THAT(errorIn({"\x03\xff"}), HasSubstr("method f: at offset 1: opcode 0xff is unknown"));
  EXPECT_THAT(errorIn({"\x03"}), HasSubstr("the code runs off its end"));
  EXPECT_THAT(errorIn({"\x11\x01"}), HasSubstr("the code is truncated"));
  EXPECT_THAT(errorIn({"\xa7\x00\x01"s}), HasSubstr("no instruction starts at offset 1"));
  EXPECT_THAT(errorIn({"\x1f\xac"}), HasSubstr("there is no local 1"));
  EXPECT_THAT(errorIn({"\x12\x63\xac"}), HasSubstr("there is no constant 99"));
  EXPECT_THAT(errorIn({"\xb8\x00\x02\xac"s}), HasSubstr("constant 2 is of the wrong kind"));
  EXPECT_THAT(errorIn({.handlers = u2(0) + u2(2) + u2(9) + u2(0)}),
              HasSubstr("starts at offset 9"));
  EXPECT_THAT(errorIn({"\x60\xac"}),
              HasSubstr("the operand stack underflows, at offset 0 of Sample.f"));
  EXPECT_THAT(errorIn({"\x0b\xac"}), HasSubstr("an operand is not of type i32, at offset 1"));
  EXPECT_THAT(errorIn({"\xa8\x00\x03\xb1"s}), HasSubstr("jsr and ret are out of scope"));
}

TEST(ClassFile, RejectsEveryTruncation) {
  const std::string bytes = readFile(WEIR_JVM_CLASSES "/bytecodes/Exceptions.class");
  for (size_t size = 0; size < bytes.size(); ++size) {
    ASSERT_THAT(errorFrom([&] { ClassFile::parse(bytes.substr(0, size)); }), HasSubstr("truncated"))
        << size;
  }
}

TEST(ClassFile, ReadsOrRejectsEveryChangeOfOneByte) {
  const std::string bytes = readFile(WEIR_JVM_CLASSES "/bytecodes/Exceptions.class");
  size_t rejected = 0;
  for (size_t index = 0; index < bytes.size(); ++index) {
    std::string changed = bytes;
    changed[index] = static_cast<char>(changed[index] ^ (1 << index % 8));
    rejected += errorFrom([&] { ClassFile::parse(changed); }).empty() ? 0 : 1;
  }
  EXPECT_GT(rejected, bytes.size() / 4);
}

}  // namespace
}  // namespace weir::jvm
