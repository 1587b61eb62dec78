#include "examples/jvm/classfile/names.h"

#include <algorithm>
#include <bit>

#include "examples/jvm/classfile/error.h"

namespace weir::jvm {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr size_t kMaxDimensions = 255;

// Such a name is also a relative path that stays inside its folder.
bool isPlainClassName(std::string_view name) {
  return !name.empty() && name.find_first_of(".;[") == kNone && !name.starts_with('/') &&
         !name.ends_with('/') && name.find("//") == kNone;
}

// The length of the field descriptor at the start of `text`, or 0 if there is none.
size_t fieldDescriptorLength(std::string_view text) {
  const size_t start = text.find_first_not_of('[');
  if (start > kMaxDimensions) return 0;
  if (std::string_view("ZCFDBSIJ").find(text[start]) != kNone) return start + 1;
  if (text[start] != 'L') return 0;
  const size_t end = text.find(';');
  return end != kNone && isPlainClassName(text.substr(start + 1, end - start - 1)) ? end + 1 : 0;
}

}  // namespace

std::u16string decodeModifiedUtf8(std::string_view text) {
  std::u16string result;
  for (size_t index = 0; index < text.size();) {
    const auto first = static_cast<uint8_t>(text[index++]);
    const int ones = std::countl_one(first);
    if (first == 0 || ones == 1 || ones > 3) throw Error("byte {:#x} starts no character", first);
    unsigned unit = first & (0x7fU >> ones);
    for (int rest = ones - 1; rest > 0; --rest) {
      if (index == text.size() || (text[index] & 0xc0) != 0x80) {
        throw Error("a character is cut short");
      }
      unit = unit << 6 | (text[index++] & 0x3fU);
    }
    result.push_back(static_cast<char16_t>(unit));
  }
  return result;
}

void checkClassName(std::string_view name) {
  if (name.starts_with('[')) return checkFieldDescriptor(name);
  if (!isPlainClassName(name)) throw Error("'{}' is not a class name", name);
}

void checkFieldDescriptor(std::string_view descriptor) {
  if (descriptor.empty() || fieldDescriptorLength(descriptor) != descriptor.size()) {
    throw Error("'{}' is not a field descriptor", descriptor);
  }
}

MethodDescriptor parseMethodDescriptor(std::string_view descriptor) {
  MethodDescriptor parsed;
  if (descriptor.starts_with('(')) {
    std::string_view rest = descriptor.substr(1);
    while (const size_t length = fieldDescriptorLength(rest)) {
      parsed.parameters.push_back(rest.substr(0, length));
      rest.remove_prefix(length);
    }
    if (rest.size() > 1 && rest[0] == ')') {
      parsed.result = rest.substr(1);
      if (rest == ")V" || fieldDescriptorLength(parsed.result) == rest.size() - 1) return parsed;
    }
  }
  throw Error("'{}' is not a method descriptor", descriptor);
}

Type storageOf(std::string_view descriptor) {
  const auto* found = std::ranges::find(kPrimitives, descriptor, &Primitive::descriptor);
  return found == kPrimitives.end() ? Type::Ref : found->storage;
}

std::string_view classNameOf(std::string_view descriptor) {
  if (descriptor.starts_with('L')) return descriptor.substr(1, descriptor.size() - 2);
  return descriptor.starts_with('[') ? descriptor : std::string_view();
}

std::string dotted(std::string_view name) {
  std::string result(name);
  std::ranges::replace(result, '/', '.');
  return result;
}

}  // namespace weir::jvm
