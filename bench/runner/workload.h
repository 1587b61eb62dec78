#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "bench/compile/llvm_peer.h"
#include "examples/jvm/vm/vm.h"
#include "passes/pass_table.h"

namespace weir::bench {

/// An object of a subclass of `harness.Workload`, in weirjvm.
class JavaWorkload {
 public:
  /// Creates it behind that many bytes of live padding.
  JavaWorkload(jvm::Vm& vm, const std::string& className, int32_t padding);

  const std::string& name() const { return name_; }
  /// Its `kernel` method, or else `batch`.
  jvm::Method& subject() const;
  int32_t operations() { return callOwn("operations"); }
  int32_t digest() { return callOwn("digest"); }

  // These add the results of their batches to `sum`, just as `hotspot.Runner` does.

  void warm(int32_t batches, uint32_t& sum);
  std::chrono::nanoseconds time(int32_t batches, uint32_t& sum);

  /// From now on, a batch runs what LLVM O2 makes of it, after these passes of Weir's. It must not
  /// allocate or call, and the collector must stay idle.
  void handToLlvm(const PassList& passes);

 private:
  int32_t callOwn(std::string_view method);
  uint32_t repeat(int32_t batches);

  jvm::Vm& vm_;
  std::string name_;
  jvm::Class& type_;
  jvm::Method& repeat_;
  runtime::Handle padding_;
  runtime::Handle object_;
  std::unique_ptr<LlvmPeer> llvm_;
  uint32_t (*llvmBatch_)(void* thread, runtime::Address workload) = nullptr;
};

}  // namespace weir::bench
