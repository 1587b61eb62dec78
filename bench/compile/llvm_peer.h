#pragma once

#include <chrono>
#include <cstdint>
#include <memory>

#include "ir/graph/module.h"
#include "weir/runtime_interface.h"

namespace weir::bench {

/// ScalarO2 is O2 without vectorisation.
enum class LlvmLevel : uint8_t { O0, O2, ScalarO2 };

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

  /// A function of that module. It takes the thread first.
  template <typename Result, typename... Parameters>
  auto entry(const Function& function) const {
    return reinterpret_cast<Result (*)(void*, Parameters...)>(addressOf(function));
  }

 private:
  void* addressOf(const Function& function) const;

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weir::bench
