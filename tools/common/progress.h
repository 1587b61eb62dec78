#pragma once

#include <chrono>
#include <string_view>

namespace weir::tools {

/// One line on stderr that is rewritten as work goes on. It appears only on a terminal, and only
/// once the work has taken a second.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  bool isVisible() const { return isTerminal_; }
  /// Cheap enough to call at every step.
  void show(std::string_view status);
  /// Makes way for other output.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  bool isTerminal_;
  bool isShown_ = false;
  Clock::time_point due_;
};

}  // namespace weir::tools
