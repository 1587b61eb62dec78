#pragma once

#include <memory>
#include <string>

#include "ir/graph/gc_model.h"
#include "weir/preset_abi.h"

namespace weir::preset {

struct Options {
  Collector collector = Collector::Shenandoah;
  RefEncoding refs{};
  /// For measurements: keep only the barriers of this kind. Empty keeps all.
  std::string onlyKind{};
  /// Lets a fault stand in for a null check, and so lets an engine install a signal handler.
  bool implicitNullChecks = false;
};

/// The model file of a preset collector, for a runtime that follows preset_abi.h. It has the
/// barriers of every kind.
std::string modelText(const Options& options);
ModelDescription describe(const Options& options);
/// The options must be valid; weir::createModel(describe(options)) reports a bad base instead.
std::unique_ptr<GcModel> createModel(const Options& options);

}  // namespace weir::preset
