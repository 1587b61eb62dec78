#pragma once

#include <string>
#include <string_view>

#include "ir/graph/module.h"
#include "runtime/mutator.h"

namespace weir::runtime {

/// A global with this prefix and then a tag declares that such arrays hold the global's type.
inline constexpr std::string_view kArrayPrefix = "weir_array_";

/// Tells the collector of the module's structs and arrays.
absl::Status registerTypes(Runtime& runtime, const Module& module);

/// A value as its literal. An address differs from run to run, so a reference is `null` or
/// `object`.
std::string formatValue(Type type, uint64_t bits);

/// The same, but an object shows its type, and its fields or its length.
std::string describeValue(Mutator& mutator, const Module& module, Type type, uint64_t bits);

}  // namespace weir::runtime
