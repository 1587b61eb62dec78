#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "weir/export.h"
#include "weir/model_description.h"
#include "weir/preset_abi.h"

namespace weir {
struct GcModel;
}

namespace weir::jit {

struct PresetOptions {
  preset::Collector collector = preset::Collector::Shenandoah;
  RefEncoding refs{};
  /// Lets a fault stand in for a null check, and so lets an engine install a signal handler.
  bool implicitNullChecks = false;
};

/// A heap, a thread and a collector, as the compiler sees them: see docs/models.md.
class WEIR_API Model {
 public:
  /// No collector and no allocation. The thread is a FrameAnchor.
  Model();
  /// For a runtime that follows preset_abi.h.
  static absl::StatusOr<Model> preset(const PresetOptions& options);
  static absl::StatusOr<Model> create(const ModelDescription& description);
  static absl::StatusOr<Model> parse(std::string_view text, const ModelConstants& constants = {},
                                     std::string_view fileName = "<model>");

  // There are no moves, so no object of the API is ever empty.
  Model(const Model&) = default;
  Model& operator=(const Model&) = default;
  ~Model() = default;

  std::string_view name() const;
  const RefEncoding& refs() const;
  const ObjectLayout& objects() const;
  const ThreadLayout& thread() const;
  /// An engine needs a function for each.
  const std::vector<RuntimeEntry>& entries() const;

 private:
  friend struct Internals;
  explicit Model(std::shared_ptr<const GcModel> state) : state_(std::move(state)) {}

  std::shared_ptr<const GcModel> state_;
};

}  // namespace weir::jit
