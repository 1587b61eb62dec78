#pragma once

#include <string>
#include <string_view>

namespace weir {

/// Finds the name that someone who wrote an unknown one most likely meant.
class Suggestion {
 public:
  explicit Suggestion(std::string_view written) : written_(written) {}

  /// The candidate must outlive this.
  void consider(std::string_view candidate);
  /// The end of an error message, "; did you mean 'x'?", or nothing if no candidate is close.
  std::string text() const;

 private:
  std::string_view written_;
  std::string_view best_;
  unsigned distance_ = ~0U;
  size_t work_ = 0;
};

template <typename Names>
std::string suggest(std::string_view written, const Names& names) {
  Suggestion suggestion(written);
  for (const auto& name : names) suggestion.consider(name);
  return suggestion.text();
}

}  // namespace weir
