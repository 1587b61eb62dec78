// The text in a class file: strings, class names such as `java/lang/String` and `[I`, and
// descriptors such as `Ljava/lang/String;` and `(IJ)V`. Malformed text is an Error.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>
#include <weir/types.h>

namespace weir::jvm {

struct Primitive {
  std::string_view name;
  std::string_view descriptor;
  Type storage;
};

/// In the order of `newarray`'s operand, then void.
inline constexpr std::array<Primitive, 9> kPrimitives = {{{"boolean", "Z", Type::I8},
                                                          {"char", "C", Type::U16},
                                                          {"float", "F", Type::F32},
                                                          {"double", "D", Type::F64},
                                                          {"byte", "B", Type::I8},
                                                          {"short", "S", Type::I16},
                                                          {"int", "I", Type::I32},
                                                          {"long", "J", Type::I64},
                                                          {"void", "V", Type::Void}}};

struct MethodDescriptor {
  std::vector<std::string_view> parameters;
  std::string_view result;
};

std::u16string decodeModifiedUtf8(std::string_view text);
void checkClassName(std::string_view name);
void checkFieldDescriptor(std::string_view descriptor);
MethodDescriptor parseMethodDescriptor(std::string_view descriptor);

/// How a field or an element with this descriptor is stored.
Type storageOf(std::string_view descriptor);
/// The class that a descriptor names, or nothing for a primitive.
std::string_view classNameOf(std::string_view descriptor);
/// A name with dots for slashes, as Java prints it.
std::string dotted(std::string_view name);

/// The locals, or places on the operand stack, that a value takes.
constexpr unsigned slotCount(Type type) { return type == Type::I64 || type == Type::F64 ? 2 : 1; }

}  // namespace weir::jvm
