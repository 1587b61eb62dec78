#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "jit/installed_code.h"

namespace weir {

/// The one place where an engine announces code.
class CodeObservers {
 public:
  CodeObservers() = default;
  CodeObservers(const CodeObservers&) = delete;
  CodeObservers& operator=(const CodeObservers&) = delete;
  ~CodeObservers() {
    for (const InstalledCode& code : permanent_) announceFreed(code);
  }

  /// Not while another thread announces.
  void add(std::shared_ptr<CodeObserver> observer) {
    for (const InstalledCode& code : permanent_) observer->onInstalled(code, code.memory);
    observers_.push_back(std::move(observer));
  }

  size_t roomAfter(const backend::FrameDescription& frame) const {
    size_t most = 0;
    for (const auto& observer : observers_) most = std::max(most, observer->roomAfter(frame));
    return most;
  }

  void announceInstalled(const InstalledCode& code, std::span<const uint8_t> bytes) const {
    for (const auto& observer : observers_) observer->onInstalled(code, bytes);
  }
  void announceFreed(const InstalledCode& code) const {
    for (const auto& observer : observers_) observer->onFreed(code);
  }
  /// For code that lasts as long as the engine. Later observers hear of it too.
  void announcePermanent(InstalledCode code) {
    const std::scoped_lock lock(mutex_);
    const InstalledCode& kept = permanent_.emplace_back(std::move(code));
    announceInstalled(kept, kept.memory);
  }

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<CodeObserver>> observers_;
  std::list<InstalledCode> permanent_;
};

}  // namespace weir
