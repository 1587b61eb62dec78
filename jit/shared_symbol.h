#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <absl/status/status.h>

#include "ir/graph/module.h"

namespace weir {

class CompiledModule;

/// An extern or a global in an engine, shared by all the modules that name it. Any thread may use
/// it, also while code that calls it runs.
class SharedSymbol {
 public:
  SharedSymbol() = default;
  SharedSymbol(const SharedSymbol&) = delete;
  SharedSymbol& operator=(const SharedSymbol&) = delete;
  virtual ~SharedSymbol() = default;

  virtual const std::string& name() const = 0;
  /// The first that a module or the embedder gave. An extern may be bound before it has one.
  virtual std::optional<Symbol> declaration() const = 0;

  /// To a C function. Fails for a global.
  virtual absl::Status bind(const void* function) = 0;
  /// Fails also if the signatures differ, or if a leaf would reach a safepoint.
  virtual absl::Status bind(const CompiledModule& module, FunctionId function) = 0;
  virtual void unbind() = 0;
  virtual bool isBound() const = 0;

  /// What `address @name` gives for an extern. It can be called once the extern is declared.
  virtual const void* stub() const = 0;
  /// The bytes of a global, at first zero.
  virtual uint64_t* storage() const = 0;
};

/// Code holds the symbols of its module. A symbol, with its binding or its value, is freed with its
/// last handle.
using SymbolHandle = std::shared_ptr<SharedSymbol>;

}  // namespace weir
