#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <fmt/format.h>
#include <llvm/Support/CommandLine.h>

namespace weir::tools {

/// Thrown while a command line is read.
struct UsageError {
  std::string message;
};

/// An option whose value is a name from a table.
template <typename Enum>
class Choice {
 public:
  template <typename... Modifiers>
  Choice(llvm::StringRef name, std::span<const std::string_view> names,
         const Modifiers&... modifiers)
      : names_(names),
        spelling_(fmt::format("{}", fmt::join(names, "|"))),
        option_(name, llvm::cl::value_desc(spelling_), modifiers...) {}

  const std::string& text() const { return option_; }

  std::optional<Enum> get() const {
    if (option_.getNumOccurrences() == 0) return std::nullopt;
    if (text().empty() && option_.getValueExpectedFlag() == llvm::cl::ValueOptional) return Enum{};
    const auto found = std::ranges::find(names_, text());
    if (found != names_.end()) return static_cast<Enum>(found - names_.begin());
    throw UsageError{
        fmt::format("--{} takes {}, not '{}'", option_.ArgStr.str(), spelling_, text())};
  }

 private:
  std::span<const std::string_view> names_;
  std::string spelling_;
  llvm::cl::opt<std::string> option_;
};

}  // namespace weir::tools
