#include "ir/suggestion.h"

#include <algorithm>

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

namespace weir {
namespace {

// Comparing takes quadratic time, and an error must come quickly among any number of long names.
constexpr size_t kMostWork = size_t{1} << 24;
constexpr size_t kMostEdits = 3;

}  // namespace

void Suggestion::consider(std::string_view candidate) {
  work_ += written_.size() * candidate.size();
  if (work_ > kMostWork || candidate == written_) return;
  const auto most = static_cast<unsigned>(std::min(written_.size() / 3, kMostEdits));
  unsigned distance =
      llvm::StringRef(written_).edit_distance_insensitive(candidate, true, most + 2);
  // Swapping two letters is one slip, though it takes two edits.
  if (distance == 2 && std::ranges::is_permutation(written_, candidate)) distance = 1;
  // Ties go by spelling, so that the order of a hash table does not show.
  if (distance > most || std::pair(distance, candidate) >= std::pair(distance_, best_)) return;
  distance_ = distance;
  best_ = candidate;
}

std::string Suggestion::text() const {
  return best_.empty() ? "" : fmt::format("; did you mean '{}'?", best_);
}

}  // namespace weir
