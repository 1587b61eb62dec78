// The judge of barriers and stack maps. There is no collector thread: at each safepoint the mutator
// itself stops the world, verifies the heap, and takes a few random steps of the real cycle. With
// one mutator, a seed therefore fixes the whole run.
//
// The steps are as unkind as the GC contract allows. Marking is mostly put off to its end, so only
// the SATB barrier can save an unlinked object. Slots stay unhealed until the last moment, or are
// updated at the first, so that a stale store is never mended. Whatever an object leaves is
// poisoned.
//
// A step costs as much as the heap holds. So each safepoint earns a fixed credit, and with a larger
// heap a step waits until it is paid for: the run stays linear in the safepoints taken.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <random>
#include <vector>

#include "runtime/control/driver.h"
#include "runtime/stress/card_verifier.h"
#include "runtime/stress/heap_verifier.h"

namespace weir::runtime {

class StressDriver final : public Driver {
 public:
  explicit StressDriver(Context& context);

  void collectConcurrently() override;
  void interfere(ThreadState& thread) override;
  void chargeForFrames(size_t frames) override;
  bool check(ThreadState& thread, Use use, Address object, size_t offset, size_t size) override;

 private:
  void runFullCollection(size_t size) override;
  void onAttach(ThreadState& thread) override;
  void onSafepoint(ThreadState& thread, size_t size) override;
  size_t nextBufferSize(const ThreadState& thread) override;
  size_t nextSatbLimit(size_t entries) override;

  /// Runs `steps` between a verification and the poisoning of what moved. Needs a pause.
  void judge(const std::function<void()>& steps);
  void takeRandomSteps();
  void finishCycle();
  void advance();
  void work();
  void workALittle();
  void verify();
  void poisonAndListUncopied();
  const char* findFault(const ThreadState& thread, Use use, Address object, size_t offset,
                        size_t size) const;
  void report(const absl::Status& status);

  uint64_t randomBelow(uint64_t bound);
  bool oneIn(uint64_t odds) { return randomBelow(odds) == 0; }
  bool takesEverySlowPath() const { return context_.options.seed % 2 == 0; }

  HeapVerifier verifier_;
  CardVerifier cardVerifier_;
  std::atomic<bool> failed_ = false;
  std::atomic<int64_t> credit_ = 0;
  int64_t steps_ = 0;

  std::mutex randomMutex_;
  std::mt19937_64 random_;  // The standard fixes its sequence, unlike a distribution's.

  std::vector<Address> uncopied_;      // In the collection set at the last pause.
  std::atomic<Address> lastRead_ = 0;  // Likewise in it, and read since.
};

}  // namespace weir::runtime
