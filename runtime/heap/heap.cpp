#include "runtime/heap/heap.h"

#include <cstring>

#include <fmt/core.h>

namespace weir::runtime {
namespace {

constexpr size_t kMinHeapSize = size_t{1} << 20;
constexpr size_t kMaxHeapSize = size_t{512} << 30;

size_t tableBytes(size_t heapSize, bool hasCards) {
  return MarkBitmap::bytesFor(heapSize) + (heapSize / MarkBitmap::kBlockSize * sizeof(uint16_t)) +
         (hasCards ? CardTable::bytesFor(heapSize) : 0);
}

bool marksCards(const Options& options) { return options.collector == preset::Collector::G1; }

}  // namespace

absl::StatusOr<std::unique_ptr<Heap>> Heap::create(const Options& options) {
  if (options.heapSize < kMinHeapSize || options.heapSize > kMaxHeapSize) {
    return absl::InvalidArgumentError(
        fmt::format("heap size must be from {} MiB to {} GiB, not {} bytes", kMinHeapSize >> 20,
                    kMaxHeapSize >> 30, options.heapSize));
  }
  const size_t size = alignUp(options.heapSize, kRegionSize);
  auto placed = placeHeap(size, options.refMode);
  if (!placed.ok()) return placed.status();
  const size_t guard = guardBytes(placed->memory.start(), placed->encoding);
  auto tables = Mapping::create(guard + tableBytes(size, marksCards(options)));
  if (!tables.ok()) return tables.status();
  auto types = Mapping::create(TypeTable::kBytes);
  if (!types.ok()) return types.status();
  // Stress touches a little of every region, which huge pages would turn into all of it.
  if (!options.stress) {
    placed->memory.preferHugePages();
    tables->preferHugePages(guard);
  }
  return std::make_unique<Heap>(*std::move(placed), *std::move(tables), *std::move(types), options);
}

Heap::Heap(PlacedHeap placed, Mapping tables, Mapping types, const Options& options)
    : memory_(std::move(placed.memory)),
      encoding_(placed.encoding),
      tables_(std::move(tables)),
      types_(std::move(types), encoding_),
      collectionSet_(regionsFor(size())),
      hasCards_(marksCards(options)),
      stress_(options.stress),
      regions_(regionsFor(size())),
      mayHaveMarks_(regions_.size()),
      freeRegions_(regions_.size()) {
  marks().addBits(alwaysMarked(), ~uint64_t{0});
  for (size_t index = 0; index < regions_.size(); ++index) {
    regions_[index] = {.bottom = bottomOf(index), .top = bottomOf(index)};
  }
}

void Heap::cleanCards() const {
  for (const Region& region : usedRegions())
    cards().clean(region.bottom, region.bottom + kRegionSize);
}

size_t Heap::sideTableBytes() const {
  return tableBytes(size(), hasCards_) + collectionSet_.size() + (regions_.size() * sizeof(Region));
}

void Heap::open(Region& region) {
  region.serial = nextSerial_++;
  --freeRegions_;
  mayHaveMarks_[indexOf(region.bottom)] = true;
  if (allocateMarked_) marks().fillRegion(region.bottom, true);
}

Region* Heap::openFreeRegion(Purpose purpose) {
  if (freeRegions() <= (purpose == Purpose::Mutator ? reserve_ : 0)) return nullptr;
  if (purpose == Purpose::Evacuation && reserve_ > 0) --reserve_;
  while (!regions_[searchStart_].isFree()) searchStart_ = (searchStart_ + 1) % regions_.size();
  Region& region = regions_[searchStart_];
  searchStart_ = (searchStart_ + 1) % regions_.size();
  open(region);
  return &region;
}

Buffer Heap::allocate(Purpose purpose, size_t least, size_t wanted) {
  const std::lock_guard lock(mutex_);
  Region*& region = openRegion(purpose);
  if (region == nullptr || region->top + least > region->bottom + kRegionSize) {
    Region* fresh = openFreeRegion(purpose);
    if (fresh == nullptr) return {};
    region = fresh;
  }
  const Buffer buffer{
      region->top, std::min(region->top + std::max(least, wanted), region->bottom + kRegionSize)};
  region->top = buffer.limit;
  if (purpose == Purpose::Mutator) bytesAllocated_ += buffer.room();
  return buffer;
}

Address Heap::allocateLarge(size_t size) {
  const std::lock_guard lock(mutex_);
  const size_t count = regionsFor(size);
  if (freeRegions() < count + reserve_) return 0;
  size_t first = regions_.size();
  for (size_t run = 0; run < count; run = regions_[--first].isFree() ? run + 1 : 0) {
    if (first == 0) return 0;
  }
  const Address object = bottomOf(first);
  for (Region& region : std::span(regions_).subspan(first, count)) {
    open(region);
    region.top = std::min(region.bottom + kRegionSize, object + size);
    region.largeObject = object;
  }
  bytesAllocated_ += size;
  return object;
}

void Heap::retire(Buffer buffer) {
  if (buffer.room() == 0) return;
  storeHeader(buffer.top, kFillerTag | (buffer.room() << preset::kForwardingShift));
}

void Heap::reserveForEvacuation(size_t regions) {
  const std::lock_guard lock(mutex_);
  reserve_ = regions;
}

void Heap::allocateMarked(bool marked) {
  const std::lock_guard lock(mutex_);
  allocateMarked_ = marked;
}

uint64_t Heap::closeOpenRegions() {
  const std::lock_guard lock(mutex_);
  open_ = {};
  return nextSerial_;
}

Region Heap::regionOf(Address address) const {
  const std::lock_guard lock(mutex_);
  return regions_[indexOf(address)];
}

std::vector<Region> Heap::usedRegions() const {
  std::vector<Region> used;
  used.reserve(usedRegionCount());
  const std::lock_guard lock(mutex_);
  for (const Region& region : regions_) {
    if (!region.isFree()) used.push_back(region);
  }
  return used;
}

void Heap::discard(Address from, Address to) const {
  if (stress_ && from < to) std::memset(pointerTo(from), kPoisonByte, to - from);
}

void Heap::release(std::span<const Region> regions) {
  const std::lock_guard lock(mutex_);
  for (const Region& released : regions) {
    const size_t index = indexOf(released.bottom);
    discard(released.bottom, released.top);
    regions_[index] = {.bottom = released.bottom, .top = released.bottom};
    if (!stress_) searchStart_ = std::min(searchStart_, index);
  }
  freeRegions_ += regions.size();
}

void Heap::rebuild(std::span<const Region> regions) {
  const std::lock_guard lock(mutex_);
  open_ = {};
  freeRegions_ = regions_.size();
  if (!stress_) searchStart_ = 0;
  auto next = regions.begin();
  for (Region& region : regions_) {
    const Address oldTop = region.top;
    if (next != regions.end() && next->bottom == region.bottom) {
      region = *next++;
      open(region);
      if (region.largeObject == 0) openRegion(Purpose::Mutator) = &region;
    } else {
      region = {.bottom = region.bottom, .top = region.bottom};
    }
    discard(region.top, oldTop);
  }
}

void Heap::clearMarks() {
  std::vector<Address> bottoms;
  {
    const std::lock_guard lock(mutex_);
    for (size_t index = 0; index < regions_.size(); ++index) {
      if (!mayHaveMarks_[index]) continue;
      bottoms.push_back(bottomOf(index));
      mayHaveMarks_[index] = !regions_[index].isFree();
    }
  }
  for (const Address bottom : bottoms) marks().fillRegion(bottom, false);
}

}  // namespace weir::runtime
