#pragma once

#include <chrono>
#include <cstdint>
#include <memory>

#include "ir/graph/module.h"
#include "weir/runtime_interface.h"

namespace weir::bench {

enum class LlvmLevel : uint8_t { O0, O2 };

/// LLVM's ORC JIT for the host, kept for many compilations. It holds one module at a time.
class LlvmPeer {
 public:
  struct Compilation {
    /// From built LLVM IR to callable code. Setting up the pass pipeline is left out.
    std::chrono::duration<double> time;
    unsigned instructions;  // In that IR.
  };

  LlvmPeer(LlvmLevel level, const RuntimeBindings& bindings);
  LlvmPeer(const LlvmPeer&) = delete;
  LlvmPeer& operator=(const LlvmPeer&) = delete;
  ~LlvmPeer();

  /// `module` is at Stage::Expanded.
  Compilation compile(const Module& module);

  /// Calls a function of that module which has no parameters and gives an integer.
  uint64_t call(const Function& function, void* thread);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weir::bench
