#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

namespace weir {

enum class Type : uint8_t {
  Void,
  Bool,
  I32,
  I64,
  F32,
  F64,
  Ref,
  Ptr,
  Narrow,  // A reference as the heap stores it.
  // The rest exist only in memory, and widen when loaded.
  I8,
  U8,
  I16,
  U16,
  Weak,  // A reference field that does not keep its object alive.
};
inline constexpr unsigned kTypeCount = static_cast<unsigned>(Type::Weak) + 1;

class TypeSet {
 public:
  constexpr TypeSet() = default;
  constexpr TypeSet(std::initializer_list<Type> types) {
    for (const Type type : types) bits_ |= 1U << static_cast<unsigned>(type);
  }
  constexpr bool contains(Type type) const {
    return ((bits_ >> static_cast<unsigned>(type)) & 1U) != 0;
  }
  constexpr TypeSet operator|(TypeSet other) const {
    other.bits_ |= bits_;
    return other;
  }

 private:
  uint32_t bits_ = 0;
};

inline constexpr TypeSet kIntegers{Type::I32, Type::I64};
inline constexpr TypeSet kFloats{Type::F32, Type::F64};
inline constexpr TypeSet kNumbers = kIntegers | kFloats;
inline constexpr TypeSet kReferences{Type::Ref, Type::Narrow};
inline constexpr TypeSet kValueTypes = kNumbers | kReferences | TypeSet{Type::Bool, Type::Ptr};
inline constexpr TypeSet kSmallIntegers{Type::I8, Type::U8, Type::I16, Type::U16};
inline constexpr TypeSet kElementTypes =
    kNumbers | kSmallIntegers | TypeSet{Type::Bool, Type::Ptr, Type::Ref};
inline constexpr TypeSet kFieldTypes = kElementTypes | TypeSet{Type::Weak};

constexpr bool isInteger(Type type) { return kIntegers.contains(type); }
constexpr bool isFloat(Type type) { return kFloats.contains(type); }
constexpr bool isReference(Type type) { return kReferences.contains(type); }

/// The type of the value that a load of `storage` gives.
constexpr Type loadedType(Type storage) {
  if (kSmallIntegers.contains(storage)) return Type::I32;
  return storage == Type::Weak ? Type::Ref : storage;
}

/// Log2 of the bytes that `storage` takes in the heap, given the same for a reference.
constexpr unsigned sizeShift(Type storage, unsigned referenceShift) {
  switch (storage) {
    case Type::Void:
    case Type::Bool:
    case Type::I8:
    case Type::U8: return 0;
    case Type::I16:
    case Type::U16: return 1;
    case Type::I32:
    case Type::F32: return 2;
    case Type::I64:
    case Type::F64:
    case Type::Ptr: return 3;
    case Type::Ref:
    case Type::Narrow:
    case Type::Weak: break;
  }
  return referenceShift;
}

std::string_view typeName(Type type);
std::optional<Type> typeNamed(std::string_view name);

}  // namespace weir
