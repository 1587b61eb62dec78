// A thread's way into a Runtime, and the roots that host code keeps.
#pragma once

#include <cstddef>
#include <utility>

#include "runtime/common/use.h"
#include "runtime/runtime.h"
#include "runtime/threads/thread_registry.h"
#include "runtime/threads/thread_state.h"

namespace weir::runtime {

/// Attaches the calling thread while it lives. Every pause waits for an attached thread, so it must
/// poll or allocate often, and be Outside when it blocks. Attaching is a safepoint.
class Mutator {
 public:
  explicit Mutator(Runtime& runtime);
  Mutator(const Mutator&) = delete;
  Mutator& operator=(const Mutator&) = delete;
  ~Mutator();

  /// For a hook or a C function, which gets only thread().
  static Mutator& of(void* thread) { return *ThreadState::of(thread).mutator; }

  Runtime& runtime() const { return runtime_; }

  /// What the thread register points to, and the first argument of each binding.
  preset::Thread& thread() { return state_; }

  /// A safepoint, if the collector wants one.
  void poll() {
    if (state_.pollFlag().load(std::memory_order_relaxed) != 0) takePoll();
  }

  // Hooks for an interpreter. Neither is a safepoint, and without stress neither does anything.

  /// May evacuate an object, as another thread could between any two accesses.
  void interfere();

  /// Whether `object`, after its barriers, is fit for `use`; null always is. If not, it reports a
  /// verification failure. Given the bytes about to be read, it also checks that they are current.
  /// Reading an array's length needs no check.
  bool check(Use use, Address object, size_t offset = 0, size_t size = 0);

  /// For a root source to call: it has walked this many frames. Stress paces itself by the
  /// work that it causes, and without this would take quadratic time on a deep recursion.
  void chargeForFrames(size_t frames);

 private:
  friend class HostAccess;
  friend class Outside;
  friend class RootScope;

  void takePoll();
  Driver& driver() const { return *runtime_.driver_; }
  const Heap& heap() const { return *runtime_.heap_; }

  Runtime& runtime_;
  ThreadState state_;
};

/// While it lives, pauses go ahead without this thread, which must not touch the heap, the value of
/// a handle, or its own root sources. It counts as a safepoint.
class Outside {
 public:
  explicit Outside(Mutator& mutator);

 private:
  ThreadRegistry::Parked parked_;
};

/// Adds a source of roots to a mutator while it lives; scopes nest. Any thread may call the source,
/// several times in one pause, while the mutator is at a safepoint.
class RootScope {
 public:
  RootScope(Mutator& mutator, RootSource source) : state_(mutator.state_) {
    state_.rootSources.push_back(std::move(source));
  }
  RootScope(const RootScope&) = delete;
  RootScope& operator=(const RootScope&) = delete;
  ~RootScope() { state_.rootSources.pop_back(); }

 private:
  ThreadState& state_;
};

/// Adds a source of roots that belongs to no thread, such as an engine's globals, while it lives.
/// Pauses visit it as they do handles, so its references need no barriers, and the same threads may
/// use them. The source must not make or destroy a handle.
class SharedRoots {
 public:
  SharedRoots(Runtime& runtime, RootSource source);
  SharedRoots(const SharedRoots&) = delete;
  SharedRoots& operator=(const SharedRoots&) = delete;
  ~SharedRoots();

 private:
  ThreadRegistry& registry_;
  ThreadRegistry::SourceSlot slot_;
};

/// A root that belongs to no thread. Only an attached thread that is not Outside may get or set it.
class Handle {
 public:
  explicit Handle(Runtime& runtime, Address object = 0);
  Handle(Handle&& other) noexcept
      : registry_(std::exchange(other.registry_, nullptr)), slot_(other.slot_) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(registry_, other.registry_);
    std::swap(slot_, other.slot_);
    return *this;
  }
  ~Handle();

  Address get() const { return std::atomic_ref(*slot_).load(std::memory_order_acquire); }
  void set(Address object) { std::atomic_ref(*slot_).store(object, std::memory_order_release); }

 private:
  ThreadRegistry* registry_;
  ThreadRegistry::HandleSlot slot_;
};

}  // namespace weir::runtime
