#include "runtime/heap/mapping.h"

#include <cerrno>
#include <sys/mman.h>
#include <system_error>

#include <fmt/core.h>

namespace weir::runtime {
namespace {

constexpr uint64_t kMebibyte = uint64_t{1} << 20;
constexpr uint64_t kHugePageSize = 2 * kMebibyte;
constexpr uint64_t kSearchStep = 32 * kMebibyte;
constexpr uint64_t kUnscaledEnd = uint64_t{1} << 32;
constexpr uint64_t kShiftedEnd = kUnscaledEnd << RefEncoding::kShift;

absl::Status doesNotFit(size_t size, RefMode mode) {
  return absl::ResourceExhaustedError(fmt::format("no room for a heap of {} MiB with {} references",
                                                  size / kMebibyte,
                                                  kRefModeNames[static_cast<size_t>(mode)]));
}

// The search runs downwards. That keeps clear of a program break in low memory, and gives narrow
// references their top bit, so that a wrong sign extension shows at once.
absl::StatusOr<PlacedHeap> placeBetween(size_t size, RefMode mode, Address low, Address high) {
  const uint64_t span = alignUp(size, kHugePageSize);
  for (Address end = high; end >= low + span; end -= kSearchStep) {
    if (auto memory = Mapping::create(size, end - span); memory.ok()) {
      return PlacedHeap{*std::move(memory), {.mode = mode}};
    }
  }
  return doesNotFit(size, mode);
}

// Lets the kernel choose the place, then trims the mapping to start `offset` past an `alignment`.
absl::StatusOr<Mapping> mapAligned(size_t size, uint64_t alignment, uint64_t offset) {
  auto memory = Mapping::create(size + alignment);
  if (memory.ok()) memory->trim(alignUp(memory->start() - offset, alignment) + offset, size);
  return memory;
}

absl::StatusOr<PlacedHeap> placeWide(size_t size) {
  auto memory = mapAligned(size, kHugePageSize, 0);
  if (!memory.ok()) return memory.status();
  return PlacedHeap{*std::move(memory), {.mode = RefMode::Wide}};
}

// The base lies just below the heap, and has bit 31 set for the same reason as above.
absl::StatusOr<PlacedHeap> placeBased(size_t size) {
  if (size + kHugePageSize > kShiftedEnd) return doesNotFit(size, RefMode::Based);
  auto memory = mapAligned(size, kUnscaledEnd, (kUnscaledEnd / 2) + kHugePageSize);
  if (!memory.ok()) return memory.status();
  const Address base = memory->start() - kHugePageSize;
  return PlacedHeap{*std::move(memory), {.mode = RefMode::Based, .base = base}};
}

}  // namespace

absl::StatusOr<Mapping> Mapping::create(size_t size, Address address) {
  void* start = mmap(pointerTo(address), size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) {
    return absl::ResourceExhaustedError(
        fmt::format("cannot map {} bytes: {}", size, std::generic_category().message(errno)));
  }
  Mapping mapping(addressOf(start), size);
  if (address != 0 && mapping.start() != address) {
    return absl::ResourceExhaustedError(fmt::format("address {:#x} is taken", address));
  }
  return mapping;
}

Mapping::~Mapping() {
  if (size_ != 0) munmap(pointerTo(start_), size_);
}

void Mapping::trim(Address start, size_t size) {
  const Mapping before(start_, start - start_);
  const Mapping after(start + size, start_ + size_ - (start + size));
  start_ = start;
  size_ = size;
}

void Mapping::preferHugePages(size_t skipped) const {
  const Address first = alignUp(start_ + skipped + 1, kHugePageSize);
  // Only advice: the memory works all the same where the kernel has no huge pages.
  if (first < start_ + size_) madvise(pointerTo(first), start_ + size_ - first, MADV_HUGEPAGE);
}

absl::StatusOr<PlacedHeap> placeHeap(size_t size, std::optional<RefMode> mode) {
  if (!mode) {
    for (const RefMode narrow : {RefMode::Unscaled, RefMode::Shifted}) {
      if (auto placed = placeHeap(size, narrow); placed.ok()) return placed;
    }
    return placeWide(size);
  }
  switch (*mode) {
    case RefMode::Unscaled: return placeBetween(size, *mode, kSearchStep, kUnscaledEnd);
    case RefMode::Shifted: return placeBetween(size, *mode, kUnscaledEnd, kShiftedEnd);
    case RefMode::Based: return placeBased(size);
    case RefMode::Wide: break;
  }
  return placeWide(size);
}

}  // namespace weir::runtime
