#include "examples/jvm/classfile/class_file.h"

#include <set>

#include "examples/jvm/classfile/byte_reader.h"
#include "examples/jvm/classfile/bytecode.h"
#include "examples/jvm/classfile/names.h"

namespace weir::jvm {
namespace {

using Kind = Constant::Kind;

constexpr uint32_t kMagic = 0xcafebabe;
constexpr uint16_t kOldestVersion = 45;
constexpr uint16_t kJava17 = 61;
constexpr unsigned kMaxParameterSlots = 255;

// Runs `action`, and says in any error where it happened.
void within(std::string_view what, auto which, auto action) {
  try {
    action();
  } catch (const Error& error) {
    throw Error("{} {}: {}", what, which, error.what());
  }
}

class Parser {
 public:
  explicit Parser(ClassFile& file) : file_(file), in_(file.bytes, "the file") {}

  void parse() {
    if (in_.u4() != kMagic) throw Error("it is not a class file");
    in_.u2();
    if (const uint16_t version = in_.u2(); version < kOldestVersion || version > kJava17) {
      throw Error("its version is {}, and only {} to {} (Java 17) are supported", version,
                  kOldestVersion, kJava17);
    }
    readConstants();
    file_.flags = in_.u2();
    file_.name = plainClass(in_.u2());
    if (const uint16_t index = in_.u2(); index != 0 || file_.name != "java/lang/Object") {
      within("superclass", index, [&] { file_.superclass = plainClass(index); });
    }
    for (size_t left = in_.u2(); left > 0; --left) file_.interfaces.push_back(plainClass(in_.u2()));
    file_.fields = readMembers("field", &Parser::readField);
    file_.methods = readMembers("method", &Parser::readMethod);
    readAttribute(in_, "Signature",
                  [&](ByteReader& in) { file_.genericSignature = text(in.u2()); });
    in_.expectEnd();
  }

 private:
  std::string_view text(size_t index) const { return file_.constant(index, Kind::Utf8).text; }

  std::string_view plainClass(size_t index) const {
    const std::string_view name = file_.constant(index, Kind::Class).text;
    if (name.starts_with('[')) throw Error("{} is an array class", name);
    return name;
  }

  void readConstants() {
    std::vector<Constant>& constants = file_.constants;
    constants.resize(in_.u2());
    for (size_t index = 1; index < constants.size(); ++index) {
      within("constant", index, [&] { constants[index] = readConstant(); });
      if (constants[index].kind == Kind::Long || constants[index].kind == Kind::Double) ++index;
    }
    // An entry may refer to a later one, so each kind waits for the kinds that it refers to.
    for (const Kind kind :
         {Kind::Class, Kind::String, Kind::NameAndType, Kind::Field, Kind::Method}) {
      for (size_t index = 1; index < constants.size(); ++index) {
        if (constants[index].kind != kind) continue;
        within("constant", index, [&] { followReferences(constants[index]); });
      }
    }
  }

  // Leaves references to other entries in `bits`.
  Constant readConstant() {
    const uint8_t tag = in_.u1();
    Constant constant{.kind = static_cast<Kind>(tag)};
    switch (tag) {
      case 1:
        constant.text = in_.take(in_.u2());
        decodeModifiedUtf8(constant.text);
        return constant;
      case 3:
      case 4: return {constant.kind, in_.read<int32_t>()};
      case 5:
      case 6: return {constant.kind, in_.read<int64_t>()};
      case 7:
      case 8: return {constant.kind, in_.u2()};
      case 9:
      case 10:
      case 12: return {constant.kind, in_.u4()};
      case 11: return {Kind::Method, in_.u4()};
      case 15: in_.u1(); [[fallthrough]];
      case 16:
      case 19:
      case 20: return {Kind::Dynamic, in_.u2()};
      case 17:
      case 18: return {Kind::Dynamic, in_.u4()};
      default: throw Error("its tag {} is unknown", tag);
    }
  }

  void followReferences(Constant& constant) const {
    const size_t first = constant.bits >> 16;
    const size_t last = constant.bits & 0xffff;
    if (constant.kind == Kind::Class || constant.kind == Kind::String) {
      constant.text = text(last);
      if (constant.kind == Kind::Class) checkClassName(constant.text);
    } else if (constant.kind == Kind::NameAndType) {
      constant.name = text(first);
      constant.descriptor = text(last);
    } else {
      constant.text = file_.constant(first, Kind::Class).text;
      constant.name = file_.constant(last, Kind::NameAndType).name;
      constant.descriptor = file_.constant(last).descriptor;
      if (constant.kind == Kind::Field) return checkFieldDescriptor(constant.descriptor);
      parseMethodDescriptor(constant.descriptor);
    }
  }

  // Skips a list of attributes, but for the one that is wanted.
  template <typename Read>
  void readAttribute(ByteReader& in, std::string_view wanted, Read read) const {
    for (size_t left = in.u2(); left > 0; --left) {
      const std::string_view name = text(in.u2());
      ByteReader attribute(in.take(in.u4()), "the attribute");
      if (name != wanted) continue;
      within("attribute", name, [&] {
        read(attribute);
        attribute.expectEnd();
      });
    }
  }

  std::vector<Member> readMembers(std::string_view what, void (Parser::*readRest)(Member&)) {
    std::vector<Member> members;
    std::set<std::pair<std::string_view, std::string_view>> seen;
    for (size_t left = in_.u2(); left > 0; --left) {
      Member& member = members.emplace_back();
      within(what, members.size(), [&] {
        member = {.flags = in_.u2(), .name = text(in_.u2()), .descriptor = text(in_.u2())};
        if (member.name.empty() || member.name.find_first_of(".;[/") != std::string_view::npos) {
          throw Error("'{}' is not a name", member.name);
        }
      });
      within(what, member.name, [&] {
        if (!seen.emplace(member.name, member.descriptor).second) throw Error("it comes twice");
        (this->*readRest)(member);
      });
    }
    return members;
  }

  void readField(Member& field) {
    checkFieldDescriptor(field.descriptor);
    readAttribute(in_, "ConstantValue", [&](ByteReader& in) {
      const Type type = loadedType(storageOf(field.descriptor));
      const Kind kind = type == Type::I32   ? Kind::Integer
                        : type == Type::I64 ? Kind::Long
                        : type == Type::F32 ? Kind::Float
                        : type == Type::F64 ? Kind::Double
                                            : Kind::String;
      const Constant& value = file_.constant(in.u2(), kind);
      if ((field.flags & kStatic) != 0) field.initialValue = &value;
    });
  }

  void readMethod(Member& method) {
    const bool isStatic = (method.flags & kStatic) != 0;
    if (method.name.starts_with('<') && method.name != (isStatic ? "<clinit>" : "<init>")) {
      throw Error("it is neither a constructor nor a static initialiser");
    }
    unsigned slots = isStatic ? 0 : 1;
    for (const std::string_view parameter : parseMethodDescriptor(method.descriptor).parameters) {
      slots += slotCount(storageOf(parameter));
    }
    if (slots > kMaxParameterSlots) throw Error("it has too many parameters");
    readAttribute(in_, "Code", [&](ByteReader& in) { readCode(in, method); });
    if (method.code.empty() != ((method.flags & (kAbstract | kNative)) != 0)) {
      throw Error("it must have code unless it is abstract or native, and only then");
    }
    if (method.code.empty()) return;
    if (slots > method.localCount) throw Error("its parameters do not fit in its locals");
    decode(file_, method);
  }

  void readCode(ByteReader& in, Member& method) const {
    in.u2();  // The depth of the operand stack.
    method.localCount = in.u2();
    method.code = in.take(in.u4());
    if (method.code.size() > UINT16_MAX) throw Error("the code is too long");
    for (size_t left = in.u2(); left > 0; --left) {
      ExceptionRange range{in.u2(), in.u2(), in.u2()};
      if (const uint16_t index = in.u2()) range.className = plainClass(index);
      method.ranges.push_back(range);
    }
    readAttribute(in, "", [](ByteReader&) {});
  }

  ClassFile& file_;
  ByteReader in_;
};

}  // namespace

std::unique_ptr<const ClassFile> ClassFile::parse(std::string bytes) {
  auto file = std::make_unique<ClassFile>();
  file->bytes = std::move(bytes);
  Parser(*file).parse();
  return file;
}

const Constant& ClassFile::constant(size_t index) const {
  if (index >= constants.size() || constants[index].kind == Kind::Unusable) {
    throw Error("there is no constant {}", index);
  }
  return constants[index];
}

const Constant& ClassFile::constant(size_t index, Kind kind) const {
  if (constant(index).kind != kind) throw Error("constant {} is of the wrong kind", index);
  return constants[index];
}

}  // namespace weir::jvm
