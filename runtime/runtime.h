// The reference runtime: a garbage-collected heap for code compiled with a preset GC model.
#pragma once

#include <cstdint>
#include <memory>

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include "runtime/common/options.h"
#include "runtime/common/statistics.h"
#include "runtime/heap/type_table.h"
#include "weir/ref_encoding.h"
#include "weir/runtime_interface.h"

namespace weir::runtime {

class Context;
class Driver;
class Heap;

/// One heap and its collector. A process may have several. Any thread may call any method, attached
/// or not. It must outlive its mutators and handles.
class Runtime {
 public:
  static absl::StatusOr<std::unique_ptr<Runtime>> create(Options options);

  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  const Options& options() const;
  RefEncoding encoding() const;

  /// The slow paths named in preset_abi.h. They find their runtime through the thread.
  static RuntimeBindings bindings();

  /// Describes the structs with `tag`, before the first is allocated. Repeating it is harmless.
  absl::Status registerStruct(uint32_t tag, const StructType& type);
  /// The same for arrays under a tag of the embedder's choosing, from the range that structs use.
  absl::Status registerArray(uint32_t tag, Type element);
  /// What the arrays with `tag` hold, or Void if there are none.
  Type elementTypeOf(uint64_t tag) const;

  // The next three are safepoints for the calling thread.

  /// Stops the world and compacts the heap.
  void collectFully();

  /// Runs a whole cycle on the calling thread, while other mutators go on. With Collector::None or
  /// a held phase, it is a full collection.
  void collectConcurrently();

  /// Enters `phase` afresh and stays in it. It needs Options::heldPhase: to build data before a
  /// phase begins, start with HeldPhase::Idle.
  absl::Status holdPhase(HeldPhase phase);

  Statistics statistics() const;

 private:
  friend class Handle;
  friend class Mutator;
  friend class SharedRoots;

  Runtime(Options options, std::unique_ptr<Heap> heap);

  std::unique_ptr<Heap> heap_;
  std::unique_ptr<Context> context_;
  std::unique_ptr<Driver> driver_;
};

}  // namespace weir::runtime
