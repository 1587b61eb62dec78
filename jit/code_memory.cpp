#include "jit/code_memory.h"

#include <algorithm>
#include <cerrno>
#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fmt/core.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/MathExtras.h>

namespace weir {

absl::StatusOr<std::unique_ptr<CodeMemory>> CodeMemory::create(size_t capacity) {
  const auto failure = [] { return absl::ErrnoToStatus(errno, "cannot map code memory"); };
  const int file = memfd_create("weir-code", MFD_CLOEXEC);
  if (file < 0) return failure();
  const auto closer = llvm::make_scope_exit([file] { close(file); });
  if (ftruncate(file, static_cast<off_t>(capacity)) != 0) return failure();
  void* writable = mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (writable == MAP_FAILED) return failure();
  void* executable =
      mmap(nullptr, capacity + kDataSize, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0);
  if (executable == MAP_FAILED ||
      mmap(static_cast<char*>(executable) + capacity, kDataSize, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) == MAP_FAILED) {
    const absl::Status status = failure();
    if (executable != MAP_FAILED) munmap(executable, capacity + kDataSize);
    munmap(writable, capacity);
    return status;
  }
  return std::unique_ptr<CodeMemory>(
      new CodeMemory(static_cast<uint8_t*>(writable), static_cast<uint8_t*>(executable), capacity));
}

CodeMemory::CodeMemory(uint8_t* writable, uint8_t* executable, size_t capacity)
    : writable_(writable), executable_(executable), capacity_(capacity) {
  // A caller that Clang built with UBSan reads the 8 bytes before the function that it calls.
  addFree(kGranule, capacity_ - kGranule);
}

CodeMemory::~CodeMemory() {
  munmap(writable_, capacity_);
  munmap(executable_, capacity_ + kDataSize);
}

void CodeMemory::addFree(size_t offset, size_t size) {
  freeByOffset_.emplace(offset, size);
  freeBySize_.emplace(size, offset);
}

void CodeMemory::removeFree(size_t offset, size_t size) {
  freeByOffset_.erase(offset);
  freeBySize_.erase({size, offset});
}

absl::StatusOr<std::span<const uint8_t>> CodeMemory::allocate(size_t size) {
  size = llvm::alignTo(std::max(size, kGranule), kGranule);
  const std::scoped_lock lock(mutex_);
  const auto bestFit = freeBySize_.lower_bound({size, 0});
  if (bestFit == freeBySize_.end()) {
    return absl::ResourceExhaustedError(
        fmt::format("the {} MiB of code memory are full", capacity_ >> 20));
  }
  const auto [available, offset] = *bestFit;
  removeFree(offset, available);
  if (available > size) addFree(offset + size, available - size);
  return std::span<const uint8_t>(executable_ + offset, size);
}

void CodeMemory::write(std::span<const uint8_t> code, std::span<const uint8_t> bytes) {
  std::ranges::copy(bytes, writable(code).begin());
  publish(code.first(bytes.size()));
}

void CodeMemory::publish(std::span<const uint8_t> code) {
  const auto offset = static_cast<size_t>(code.data() - executable_);
  char* start = reinterpret_cast<char*>(executable_ + offset);
  __builtin___clear_cache(start, start + code.size());
#ifdef WEIR_EMULATED_HOST
  // qemu-user ignores cache maintenance, and keeps what it has translated until the executable view
  // itself becomes writable.
  const size_t intoPage = offset % sysconf(_SC_PAGESIZE);
  mprotect(start - intoPage, intoPage + code.size(), PROT_READ | PROT_WRITE | PROT_EXEC);
  mprotect(start - intoPage, intoPage + code.size(), PROT_READ | PROT_EXEC);
#endif
}

void CodeMemory::synchronizeRunningThreads() {
#if defined(__aarch64__)
  syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0);
  syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0);
#endif
}

void CodeMemory::release(std::span<const uint8_t> code) {
  auto offset = static_cast<size_t>(code.data() - executable_);
  size_t size = code.size();
  const std::scoped_lock lock(mutex_);
  if (const auto after = freeByOffset_.find(offset + size); after != freeByOffset_.end()) {
    size += after->second;
    removeFree(after->first, after->second);
  }
  if (auto before = freeByOffset_.lower_bound(offset); before != freeByOffset_.begin()) {
    if (const auto [start, length] = *--before; start + length == offset) {
      removeFree(start, length);
      offset = start;
      size += length;
    }
  }
  addFree(offset, size);
}

}  // namespace weir
