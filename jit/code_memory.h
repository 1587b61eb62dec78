#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>

#include <absl/status/statusor.h>

namespace weir {

/// A pool of code memory. It is mapped twice, once to write and once to execute, so no address is
/// ever both, and compiling makes no system call.
class CodeMemory {
 public:
  static constexpr size_t kGranule = 64;
  static constexpr size_t kDataSize = size_t{64} << 20;

  static absl::StatusOr<std::unique_ptr<CodeMemory>> create(size_t capacity);
  CodeMemory(const CodeMemory&) = delete;
  CodeMemory& operator=(const CodeMemory&) = delete;
  ~CodeMemory();

  /// A range of the executable view.
  absl::StatusOr<std::span<const uint8_t>> allocate(size_t size);
  void release(std::span<const uint8_t> code);
  /// With the executable view or the data.
  bool overlaps(uintptr_t address, size_t size) const {
    const auto start = reinterpret_cast<uintptr_t>(executable_);
    return address < start + capacity_ + kDataSize && start < address + size;
  }
  std::span<uint8_t> writable(std::span<const uint8_t> code) const {
    return {writable_ + (code.data() - executable_), code.size()};
  }
  /// Makes the processors' instruction caches agree with what was written.
  void publish(std::span<const uint8_t> code);
  /// Makes threads that are already in compiled code drop the instructions they have fetched.
  /// Others do so as they enter.
  static void synchronizeRunningThreads();
  /// Puts `bytes` at the start of `code`, and publishes them.
  void write(std::span<const uint8_t> code, std::span<const uint8_t> bytes);
  /// Writable memory, at first zero, whose address the code can make without a cell.
  std::span<uint8_t> data() const { return {executable_ + capacity_, kDataSize}; }
  std::span<const uint8_t> all() const { return {executable_, capacity_}; }

 private:
  CodeMemory(uint8_t* writable, uint8_t* executable, size_t capacity);
  void addFree(size_t offset, size_t size);
  void removeFree(size_t offset, size_t size);

  uint8_t* writable_;
  uint8_t* executable_;
  size_t capacity_;
  std::mutex mutex_;
  std::map<size_t, size_t> freeByOffset_;
  std::set<std::pair<size_t, size_t>> freeBySize_;
};

}  // namespace weir
