#include "tests/fuzz/minimize.h"

#include <algorithm>

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include "ir/presets/presets.h"
#include "tools/shrink/shrink.h"

namespace weir::fuzz {
namespace {

/// Shrinking changes numbers, and which function, block or value a message names.
std::string withoutPlaces(llvm::StringRef message) {
  const llvm::Regex place(R"([@%][[:alnum:]_.$]+|r[0-9]+ \([^)]*\)|-?[0-9][0-9a-fx]*)");
  std::string text = message.str();
  while (place.match(text)) text = place.sub("#", text);
  return text;
}

/// Of "expected @f: 1, @g: 2; found @f: 1, @g: 3", gives "@g: #, @g: #".
std::string firstDifference(llvm::StringRef detail) {
  auto [expected, found] = detail.split("; found ");
  if (!expected.consume_front("expected ")) return withoutPlaces(detail);
  while (!expected.empty() && expected.split(", ").first == found.split(", ").first) {
    expected = expected.split(", ").second;
    found = found.split(", ").second;
  }
  const auto describe = [](llvm::StringRef calls) {
    const auto [name, ending] = calls.split(", ").first.split(": ");
    return fmt::format("{}: {}", name.str(), withoutPlaces(ending));
  };
  return fmt::format("{}, {}", describe(expected), describe(found));
}

}  // namespace

bool isSameFailure(const Verdict& a, const Verdict& b) {
  const auto essence = a.finding == Finding::Mismatch ? firstDifference : withoutPlaces;
  return a.finding == b.finding && essence(a.detail) == essence(b.detail);
}

Failure minimize(Failure failure, Trial trial) {
  const auto failsAlike = [&](const std::string& program, const Configuration& configuration) {
    const Verdict verdict = trial(program, configuration);
    if (!isSameFailure(verdict, failure.verdict)) return false;
    failure = {program, configuration, verdict};
    return true;
  };
  const auto simplifyConfiguration = [&] {
    while (std::ranges::any_of(
        simplificationsOf(failure.configuration),
        [&](const Configuration& simpler) { return failsAlike(failure.program, simpler); })) {
    }
  };
  simplifyConfiguration();
  shrink(
      *preset::createModel({}), std::string(failure.program),
      [&](const std::string& program) { return failsAlike(program, failure.configuration); },
      "main");
  simplifyConfiguration();
  return failure;
}

}  // namespace weir::fuzz
