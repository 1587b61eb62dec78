#include "runtime/stress/heap_verifier.h"

#include <algorithm>
#include <cstring>
#include <span>

#include <fmt/core.h>

#include "runtime/marking/satb.h"

namespace weir::runtime {
namespace {

std::span<uint8_t> bodyOf(const Heap& heap, Address object) {
  const Layout& layout = heap.types().layoutOf(object);
  const size_t kept =
      layout.kind == Layout::Kind::Struct ? preset::kHeaderSize : preset::kArrayDataOffset;
  return {pointerTo<uint8_t>(object + kept), layout.sizeOf(object) - kept};
}

std::string describe(Address object) {
  return fmt::format("object {:#x} (tag {})", object, tagOf(loadHeader(object)));
}

}  // namespace

void poisonOriginal(const Heap& heap, Address object) {
  std::ranges::fill(bodyOf(heap, object), kPoisonByte);
  storeHeader(object, loadHeader(object) | kSettledBit);
}

HeapVerifier::Word* HeapVerifier::wordAt(Address address) {
  if (!heap_.contains(address) || address % kWordSize != 0) return nullptr;
  std::vector<Word>& words = words_[heap_.indexOf(address)];
  const size_t index = address % kRegionSize / kWordSize;
  return index < words.size() ? &words[index] : nullptr;
}

absl::Status HeapVerifier::walk(const Region& region) {
  if (region.largeObject != 0 && region.largeObject != region.bottom) return absl::OkStatus();
  const bool large = region.largeObject != 0;
  const Address end = large ? region.bottom + kWordSize : region.top;
  std::vector<Word>& words = words_[walked_.emplace_back(heap_.indexOf(region.bottom))];
  words.resize((end - region.bottom) / kWordSize);
  for (Address object = region.bottom; object < end; ++objectsWalked_) {
    const uint64_t header = loadHeader(object);
    const Layout& layout = heap_.types()[tagOf(header)];
    const size_t size = layout.kind == Layout::Kind::Unknown ? 0 : layout.sizeOf(object);
    if (size == 0 || (!large && object + size > end)) {
      return absl::InternalError(
          fmt::format("the memory at {:#x} is not an object: its header is {:#x}", object, header));
    }
    if (layout.kind != Layout::Kind::Filler) {
      words[(object - region.bottom) / kWordSize] = Word::Start;
      const auto isPoison = [](uint8_t byte) { return byte == kPoisonByte; };
      if (isPoisoned(header) && !std::ranges::all_of(bodyOf(heap_, object), isPoison)) {
        return absl::InternalError(
            fmt::format("the old copy of {} was written after it moved: a barrier is missing",
                        describe(object)));
      }
    }
    object += size;
  }
  return absl::OkStatus();
}

// `holder` is 0 for a root.
absl::Status HeapVerifier::reach(Address holder, Address slot, Address object) {
  if (object == 0) return absl::OkStatus();
  const auto stale = [&](std::string_view cause) {
    const std::string place =
        holder == 0 ? "a root" : fmt::format("offset {} of {}", slot - holder, describe(holder));
    return absl::InternalError(
        fmt::format("{} holds the stale reference {:#x}: {}", place, object, cause));
  };
  Word* word = wordAt(object);
  if (word == nullptr || *word == Word::Interior) {
    return stale("no object is there, so a root or a barrier is missing");
  }
  const uint64_t header = loadHeader(object);
  const bool moving = cycle_.hasForwarded() && heap_.inCollectionSet(object) && !isPinned(header);
  if (moving && holder == 0 && context_.options.collector != preset::Collector::Brooks) {
    return stale("it is in the collection set, so a load-reference barrier is missing");
  }
  if (moving && holder != 0 && cycle_.slotsAreUpdated()) {
    return stale("it was stored after the slots were updated, so a barrier is missing");
  }
  if (isForwarded(header)) {
    const Address copy = forwardee(object, header);
    word = wordAt(copy);
    if (!moving || word == nullptr || *word == Word::Interior) {
      return stale("the object moved in an earlier cycle");
    }
    object = copy;
  }
  if (std::exchange(*word, Word::Reached) != Word::Reached) reached_.push_back(object);
  return absl::OkStatus();
}

absl::Status HeapVerifier::traceReached(size_t first) {
  const Slots slots = heap_.slots();
  absl::Status status;
  for (size_t index = first; index < reached_.size() && status.ok(); ++index) {
    const Address object = reached_[index];
    const auto follow = [&](Address slot) { status.Update(reach(object, slot, slots.load(slot))); };
    const Layout& layout = heap_.types().layoutOf(object);
    for (const uint32_t offset : layout.strongSlots()) follow(object + offset);
    if (layout.kind == Layout::Kind::ReferenceArray) {
      layout.forEachSlot(object, follow);
      objectsWalked_ += arrayLength(object) / 4;
    }
  }
  return status;
}

absl::Status HeapVerifier::verify() {
  context_.count(&Statistics::heapVerifications);
  words_.resize(heap_.regionCount());
  for (const uint32_t region : std::exchange(walked_, {})) words_[region] = std::vector<Word>();
  reached_.clear();
  objectsWalked_ = 0;

  absl::Status status;
  for (const Region& region : heap_.usedRegions()) status.Update(walk(region));
  if (!status.ok()) return status;
  // A store through a stale reference logs whatever lies there, which the marker would follow.
  for (const ThreadState* thread : context_.threads.threads()) {
    if ((thread->state & kMarking) == 0) continue;
    for (const Address logged : satbEntries(*thread, heap_)) {
      const Word* word = wordAt(logged);
      if (logged == 0 || (word != nullptr && *word != Word::Interior)) continue;
      status.Update(absl::InternalError(
          fmt::format("a SATB buffer holds the stale reference {:#x}", logged)));
    }
  }
  context_.threads.visitRoots([&](Address object) {
    status.Update(reach(0, 0, object));
    return object;
  });
  status.Update(traceReached(0));
  stronglyReached_ = reached_.size();

  for (size_t index = 0; index < reached_.size() && status.ok(); ++index) {
    const Address object = reached_[index];
    const size_t first = reached_.size();
    for (const uint32_t offset : heap_.types().layoutOf(object).weakSlots()) {
      status.Update(reach(object, object + offset, heap_.slots().load(object + offset)));
    }
    status.Update(traceReached(first));
  }
  return status;
}

void HeapVerifier::takeSnapshot() {
  snapshot_.assign(reached_.begin(), reached_.begin() + static_cast<ptrdiff_t>(stronglyReached_));
}

absl::Status HeapVerifier::verifyMarks() const {
  const auto unmarked = [this](Address object) { return !heap_.marks().isMarked(object); };
  if (const auto lost = std::ranges::find_if(snapshot_, unmarked); lost != snapshot_.end()) {
    return absl::InternalError(fmt::format(
        "{} was reachable when marking began, but is not marked: a SATB barrier is missing",
        describe(*lost)));
  }
  const std::span reachable(reached_.data(), stronglyReached_);
  if (const auto lost = std::ranges::find_if(reachable, unmarked); lost != reachable.end()) {
    return absl::InternalError(
        fmt::format("{} is reachable, but is not marked: a root or a weak-load barrier is missing",
                    describe(*lost)));
  }
  return absl::OkStatus();
}

}  // namespace weir::runtime
