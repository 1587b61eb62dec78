// What the benchmark programs share. Any error ends them.
#pragma once

#include <cmath>
#include <cstdlib>
#include <span>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>
#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include "ir/graph/module.h"
#include "ir/name_table.h"

namespace weir::bench {

[[noreturn]] inline void fail(std::string_view message) {
  fmt::print(stderr, "{}{}\n", message.find("error: ") == std::string_view::npos ? "error: " : "",
             message);
  std::exit(1);
}

inline void orExit(const absl::Status& status) {
  if (!status.ok()) fail(std::string(status.message()));
}

template <typename T>
T orExit(absl::StatusOr<T> result) {
  orExit(result.status());
  return *std::move(result);
}

template <typename Enum, typename Names>
Enum choice(std::string_view option, const Names& names, std::string_view name) {
  if (const std::optional<Enum> value = findIn<Enum>(names, name)) return *value;
  fail(fmt::format("--{} takes {}, not '{}'", option, fmt::join(names, "|"), name));
}

/// The empty filter matches everything.
inline llvm::Regex filterPattern(const std::string& filter) {
  llvm::Regex pattern(filter.empty() ? "." : filter);
  if (std::string problem; !pattern.isValid(problem)) fail(fmt::format("--filter: {}", problem));
  return pattern;
}

inline FunctionId functionNamed(const Module& module, std::string_view name) {
  if (const std::optional<FunctionId> id = module.findFunction(name)) return *id;
  fail(fmt::format("there is no function '@{}'", name));
}

inline double geometricMean(std::span<const double> values) {
  double sum = 0;
  for (const double value : values) sum += std::log(value);
  return std::exp(sum / static_cast<double>(values.size()));
}

}  // namespace weir::bench
