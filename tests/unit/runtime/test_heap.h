// What the runtime's tests share: a runtime with one struct type, and a thread attached to it.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "runtime/host_access.h"
#include "runtime/mutator.h"
#include "runtime/runtime.h"
#include "tests/unit/support/mappable.h"

namespace weir::runtime {

using preset::Collector;

inline constexpr size_t kMiB = size_t{1} << 20;
inline constexpr std::array kRefModes = {RefMode::Wide, RefMode::Unscaled,
                                         test::mappable(RefMode::Shifted), RefMode::Based};
/// Those that move objects while mutators run.
inline constexpr std::array kEvacuatingCollectors = {Collector::Shenandoah, Collector::Brooks};
inline constexpr std::array kConcurrentCollectors = {Collector::Shenandoah, Collector::Brooks,
                                                     Collector::G1};
inline constexpr std::array kCollectors = {Collector::Shenandoah, Collector::Brooks, Collector::G1,
                                           Collector::None};

// struct Node { value: i64, left: ref, right: ref, weak: weak }, laid out to suit every mode.
inline constexpr uint32_t kNode = preset::kFirstStructTag;
inline constexpr uint32_t kValue = 8;
inline constexpr uint32_t kLeft = 16;
inline constexpr uint32_t kRight = 24;
inline constexpr uint32_t kWeak = 32;
inline constexpr uint32_t kNodeSize = 40;

inline Options optionsFor(Collector collector, size_t heapSize = 8 * kMiB) {
  Options options;
  options.collector = collector;
  options.heapSize = heapSize;
  options.workers = 2;
  return options;
}

inline Options heldOptions(Collector collector, HeldPhase phase, size_t heapSize = 8 * kMiB) {
  Options options = optionsFor(collector, heapSize);
  options.heldPhase = phase;
  return options;
}

inline std::string describe(const Options& options) {
  return std::string(preset::kCollectorNames[static_cast<size_t>(options.collector)]) + " " +
         std::string(
             kRefModeNames[static_cast<size_t>(options.refMode.value_or(RefMode::Unscaled))]) +
         " seed " + std::to_string(options.seed);
}

inline std::unique_ptr<Runtime> makeRuntime(Options options) {
  auto runtime = Runtime::create(std::move(options));
  const absl::Status status =
      runtime.ok() ? (*runtime)->registerStruct(kNode, {kNodeSize, {kLeft, kRight}, {kWeak}})
                   : runtime.status();
  if (!status.ok()) throw std::runtime_error(status.ToString());
  return *std::move(runtime);
}

/// An attached thread with some roots.
class TestThread {
 public:
  explicit TestThread(Runtime& runtime)
      : mutator(runtime), access(mutator), scope_(mutator, [this](const RootVisitor& visit) {
          for (Address& root : roots) {
            if (root != 0) root = visit(root);
          }
        }) {}

  /// Returns 0 if the heap is full.
  Address newNode(int64_t value) {
    const Address node = access.allocate(kNode);
    if (node != 0) access.store(node, kValue, value);
    return node;
  }

  int64_t valueOf(Address node) const { return access.load<int64_t>(node, kValue); }
  size_t element(size_t index) const { return access.elementOffset(Type::Ref, index); }

  /// Puts nodes with the values 1 to `count` in front of the list at roots[root], until the heap is
  /// full. Returns how many.
  int64_t pushNodes(size_t root, int64_t count) {
    for (int64_t value = 1; value <= count; ++value) {
      const Address node = newNode(value);
      if (node == 0) return value - 1;
      access.storeRef(node, kLeft, roots[root]);
      roots[root] = node;
    }
    return count;
  }

  int64_t sumOfList(size_t root) {
    int64_t sum = 0;
    for (Address node = roots[root]; node != 0; node = access.loadRef(node, kLeft)) {
      sum += valueOf(node);
    }
    return sum;
  }

  /// Returns false if the heap was full.
  bool makeGarbage(size_t bytes) {
    for (size_t made = 0; made < bytes; made += kNodeSize) {
      if (access.allocate(kNode) == 0) return false;
    }
    return true;
  }

  Mutator mutator;
  HostAccess access;
  std::vector<Address> roots = std::vector<Address>(8);

 private:
  RootScope scope_;
};

constexpr int64_t sumUpTo(int64_t count) { return count * (count + 1) / 2; }

}  // namespace weir::runtime
