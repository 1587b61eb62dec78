#include "weir/types.h"

#include <array>

#include "ir/name_table.h"
#include "weir/export.h"

namespace weir {
namespace {

constexpr std::array<std::string_view, kTypeCount> kNames = {"void", "bool", "i32", "i64",    "f32",
                                                             "f64",  "ref",  "ptr", "narrow", "i8",
                                                             "u8",   "i16",  "u16", "weak"};

}  // namespace

WEIR_API std::string_view typeName(Type type) { return nameIn(kNames, type); }

WEIR_API std::optional<Type> typeNamed(std::string_view name) { return findIn<Type>(kNames, name); }

}  // namespace weir
