#include "runtime/mutator.h"

#include <algorithm>
#include <pthread.h>

#include "runtime/control/driver.h"

namespace weir::runtime {
namespace {

// A slow path may run a whole collection, with the embedder's root sources and log, on this stack.
// A hook may compile on it.
constexpr size_t kRuntimeStackNeed = size_t{128} << 10;

// With no resource limit the main stack seems endless, and a runaway recursion would eat all
// memory.
constexpr size_t kMaxStackSize = size_t{1} << 30;

// What a stack is taken to have left if the system cannot say, as when /proc is not mounted.
constexpr size_t kAssumedStackRoom = size_t{256} << 10;

uintptr_t stackLimitOfThisThread() {
  Address bottom = addressOf(__builtin_frame_address(0)) - kAssumedStackRoom;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    void* lowest = nullptr;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    bottom = addressOf(lowest) + size - std::min(size, kMaxStackSize);
  }
  return bottom + kRuntimeStackNeed + kStackReserve;
}

}  // namespace

Mutator::Mutator(Runtime& runtime) : runtime_(runtime) {
  // For the main thread, asking means reading all of /proc/self/maps.
  thread_local const uintptr_t kStackLimit = stackLimitOfThisThread();
  state_.anchor.stackLimit = kStackLimit;
  state_.mutator = this;
  driver().attach(state_);
}

Mutator::~Mutator() { driver().detach(state_); }

void Mutator::takePoll() { driver().poll(state_); }

void Mutator::interfere() { driver().interfere(state_); }

bool Mutator::check(Use use, Address object, size_t offset, size_t size) {
  return driver().check(state_, use, object, offset, size);
}

void Mutator::chargeForFrames(size_t frames) { driver().chargeForFrames(frames); }

Outside::Outside(Mutator& mutator) : parked_(mutator.driver().context().threads) {}

SharedRoots::SharedRoots(Runtime& runtime, RootSource source)
    : registry_(runtime.context_->threads), slot_(registry_.addSource(std::move(source))) {}

SharedRoots::~SharedRoots() { registry_.removeSource(slot_); }

Handle::Handle(Runtime& runtime, Address object)
    : registry_(&runtime.context_->threads), slot_(registry_->addHandle(object)) {}

Handle::~Handle() {
  if (registry_ != nullptr) registry_->removeHandle(slot_);
}

}  // namespace weir::runtime
