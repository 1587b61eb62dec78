// A class file, as chapter 4 of the Java Virtual Machine Specification describes it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace weir::jvm {

enum AccessFlag : uint16_t {
  kPublic = 0x1,
  kPrivate = 0x2,
  kProtected = 0x4,
  kStatic = 0x8,
  kFinal = 0x10,
  kNative = 0x100,
  kInterface = 0x200,
  kAbstract = 0x400,
};

/// An entry of the constant pool, with its references to other entries followed.
struct Constant {
  enum class Kind : uint8_t {
    Unusable = 0,
    Utf8 = 1,
    Integer = 3,
    Float = 4,
    Long = 5,
    Double = 6,
    Class = 7,
    String = 8,
    Field = 9,
    Method = 10,  // Of a class or of an interface.
    NameAndType = 12,
    Dynamic = 17,  // Whatever serves `invokedynamic`, method handles or modules.
  };

  Kind kind = Kind::Unusable;
  int64_t bits = 0;
  std::string_view text;  // A string, a class's name, or the name of a member's class.
  std::string_view name;
  std::string_view descriptor;
};

/// Offsets into a method's code.
struct ExceptionRange {
  uint16_t start;
  uint16_t end;
  uint16_t handler;
  std::string_view className;  // Empty for any.
};

/// A field or a method.
struct Member {
  uint16_t flags = 0;
  std::string_view name;
  std::string_view descriptor;
  const Constant* initialValue = nullptr;
  std::string_view code;  // Empty unless it is a method with a body.
  uint16_t localCount = 0;
  std::vector<ExceptionRange> ranges;
};

/// All its views point into `bytes`.
struct ClassFile {
  /// Checks the structure of the file and of its code, but not the types that the code uses.
  static std::unique_ptr<const ClassFile> parse(std::string bytes);

  const Constant& constant(size_t index) const;
  const Constant& constant(size_t index, Constant::Kind kind) const;

  std::string bytes;
  std::vector<Constant> constants;
  uint16_t flags = 0;
  std::string_view name;
  std::string_view superclass;
  std::vector<std::string_view> interfaces;
  std::string_view genericSignature;
  std::vector<Member> fields;
  std::vector<Member> methods;
};

}  // namespace weir::jvm
