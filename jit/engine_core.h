// The inside of an engine, for the files of this folder.
#pragma once

#include "backend/target.h"
#include "jit/code_map.h"
#include "jit/code_memory.h"
#include "jit/code_observers.h"
#include "jit/engine.h"
#include "jit/linker.h"
#include "jit/null_faults.h"
#include "jit/symbol_table.h"

namespace weir {

struct EngineCore {
  EngineCore(const GcModel& gcModel, const backend::Target& itsTarget, backend::Cpu itsCpu)
      : model(gcModel), target(itsTarget), cpu(itsCpu) {}

  const GcModel& model;
  const backend::Target& target;
  backend::Cpu cpu;
  std::vector<RuntimeFunction> entries;
  Hooks hooks;
  std::unique_ptr<CodeMemory> memory;
  std::unique_ptr<backend::Simulator> simulator;  // Null if the host runs the code.
  backend::Stubs stubs;
  const uint8_t* stubCode = nullptr;
  CodeMap codeMap;
  CodeObservers observers;
  SymbolTable symbols{*this};
  std::optional<NullFaultRegistration> nullFaults;

  FrameAnchor& anchorOf(void* thread) const {
    return *reinterpret_cast<FrameAnchor*>(static_cast<char*>(thread) + model.thread.anchor);
  }

  /// For a stub or a symbol of the host.
  uintptr_t addressOf(backend::Symbol symbol) const;
  uintptr_t addressOf(backend::Stub stub) const { return addressOf(backend::Symbol::of(stub)); }

  /// Sends the call of an extern that ends at `end`, in code memory, to `target` if that is in
  /// reach. A thread that runs it meanwhile calls the old target or the new one.
  bool retargetCall(const uint8_t* end, uintptr_t target) const;

  /// Links into new code memory. `addressOf` also gets the address of that.
  absl::StatusOr<std::span<const uint8_t>> linkIntoPool(
      const Linker& linker,
      llvm::function_ref<uintptr_t(backend::Symbol, uintptr_t start)> addressOf) const;
};

}  // namespace weir
