#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <thread>
#include <utility>
#include <vector>

#include "runtime/common/statistics.h"
#include "runtime/heap/heap.h"
#include "weir/preset_abi.h"

namespace weir::runtime {

class Driver;
class Mutator;

/// Passes each of its non-null references to the visitor, once, and replaces it with the result.
using RootSource = std::function<void(const RootVisitor&)>;

inline constexpr size_t kSatbCapacity = 1024;

/// All that the runtime keeps for one mutator. The thread owns it while it runs, and whoever holds
/// the pause owns it otherwise.
struct ThreadState : preset::Thread {
  enum class Status : uint8_t {
    Running,  // A pause must wait for it.
    Parked,   // Away from the heap until it chooses to return.
    Waiting,  // Held up only by the current pause.
  };

  Driver* driver = nullptr;
  Mutator* mutator = nullptr;
  std::thread::id owner;
  Status status = Status::Parked;
  bool alwaysPoll = false;

  std::vector<RootSource> rootSources;
  Buffer evacuationBuffer;
  size_t bytesAllocated = 0;
  MutatorCounts counts;

  std::vector<Address> unmarked;  // On their way to the marker.
  std::array<uint64_t, kSatbCapacity + preset::kSatbSlack> satbBuffer{};

  /// The state that a thread register points to.
  static ThreadState& of(void* thread) {
    return *static_cast<ThreadState*>(static_cast<preset::Thread*>(thread));
  }

  void setState(StateMask mask) {
    state = mask;
    for (unsigned bit = 0; bit < kStateBitCount; ++bit) flags[bit] = (mask >> bit) & 1U;
  }

  std::atomic_ref<uint8_t> pollFlag() { return std::atomic_ref(pollRequested); }

  /// Only one thread writes a count, but any may read it.
  void count(uint64_t MutatorCounts::* counter, uint64_t amount = 1) {
    const std::atomic_ref value(counts.*counter);
    value.store(value.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
  }

  void retireAllocationBuffer() {
    Heap::retire({std::exchange(allocationTop, 0), std::exchange(allocationLimit, 0)});
  }
  void retireBuffers() {
    retireAllocationBuffer();
    Heap::retire(std::exchange(evacuationBuffer, {}));
  }
};

}  // namespace weir::runtime
