#include "tools/common/progress.h"

#include <utility>

#include <fmt/core.h>
#include <llvm/Support/Process.h>

namespace weir::tools {
namespace {

constexpr std::string_view kEraseLine = "\r\033[K";
constexpr std::chrono::seconds kFirstDelay{1};
constexpr std::chrono::milliseconds kInterval{100};

}  // namespace

Progress::Progress()
    : isTerminal_(llvm::sys::Process::StandardErrIsDisplayed()), due_(Clock::now() + kFirstDelay) {}

void Progress::show(std::string_view status) {
  if (!isTerminal_ || Clock::now() < due_) return;
  due_ = Clock::now() + kInterval;
  isShown_ = true;
  fmt::print(stderr, "{}{}", kEraseLine, status);
}

void Progress::clear() {
  if (std::exchange(isShown_, false)) fmt::print(stderr, "{}", kEraseLine);
}

}  // namespace weir::tools
