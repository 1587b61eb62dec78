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
/// ever both, and compiling makes no system call. Any two addresses in it are a direct call apart.
class CodeMemory {
 public:
  static constexpr size_t kCapacity = size_t{1} << 30;
  static constexpr size_t kGranule = 64;

  static absl::StatusOr<std::unique_ptr<CodeMemory>> create();
  CodeMemory(const CodeMemory&) = delete;
  CodeMemory& operator=(const CodeMemory&) = delete;
  ~CodeMemory();

  /// A range of the executable view.
  absl::StatusOr<std::span<const uint8_t>> allocate(size_t size);
  void release(std::span<const uint8_t> code);
  bool contains(uintptr_t address) const {
    return address - reinterpret_cast<uintptr_t>(executable_) < kCapacity;
  }
  std::span<uint8_t> writable(std::span<const uint8_t> code) const {
    return {writable_ + (code.data() - executable_), code.size()};
  }

 private:
  CodeMemory(uint8_t* writable, uint8_t* executable);
  void addFree(size_t offset, size_t size);
  void removeFree(size_t offset, size_t size);

  uint8_t* writable_;
  uint8_t* executable_;
  std::mutex mutex_;
  std::map<size_t, size_t> freeByOffset_;
  std::set<std::pair<size_t, size_t>> freeBySize_;
};

}  // namespace weir
