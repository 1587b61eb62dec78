// Each call from the host takes a core to itself, so threads run in parallel and calls may nest.
// Simulated frames are ordinary memory, which the frame walker reads as it does on a real host.
#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "backend/aarch64/hooks.h"
#include "backend/aarch64/simulated_core.h"

namespace weir::backend::aarch64 {
namespace {

class CorePool final : public Simulator {
 public:
  explicit CorePool(std::span<const uint8_t> code) : code_(code) {}

  void enter(const SimulatedCode& code, void* thread, Invocation& invocation,
             uintptr_t& stackLimit) override {
    std::unique_ptr<SimulatedCore> core = take();
    // The core's stack has as much room as the thread's has left, if it is large enough for that.
    // A host function sees the thread's own limit.
    const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    const size_t room = std::min(here - std::min(here, stackLimit),
                                 SimulatedCore::kStackSize - (2 * kStackReserve));
    uintptr_t otherLimit = core->stackTop() - room;
    core->aroundHostCall = [&] { std::swap(stackLimit, otherLimit); };

    core->WriteRegister(0, thread);
    core->WriteRegister(1, &invocation);
    std::swap(stackLimit, otherLimit);
    core->call(std::bit_cast<const uint8_t*>(code.addressOf(Stub::Enter)), &code);
    std::swap(stackLimit, otherLimit);

    core->aroundHostCall = nullptr;
    executed_ += std::exchange(core->executed, 0);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(core));
  }

  uint64_t executed() const override { return executed_; }

 private:
  std::unique_ptr<SimulatedCore> take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<SimulatedCore>(code_);
    std::unique_ptr<SimulatedCore> core = std::move(idle_.back());
    idle_.pop_back();
    return core;
  }

  std::span<const uint8_t> code_;
  std::atomic<uint64_t> executed_ = 0;
  std::mutex mutex_;
  std::vector<std::unique_ptr<SimulatedCore>> idle_;
};

}  // namespace

std::unique_ptr<Simulator> createSimulator(std::span<const uint8_t> code) {
  return std::make_unique<CorePool>(code);
}

}  // namespace weir::backend::aarch64
