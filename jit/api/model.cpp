#include "weir/model.h"

#include "ir/model/create_model.h"
#include "ir/model/model_text.h"
#include "ir/presets/presets.h"

namespace weir::jit {

// One model for all, so that any plain module suits any plain engine.
Model::Model() {
  static const std::shared_ptr<const GcModel> kPlain = *createModel(ModelDescription());
  state_ = kPlain;
}

absl::StatusOr<Model> Model::preset(const PresetOptions& options) {
  if (options.collector > preset::Collector::None) {
    return absl::InvalidArgumentError("there is no such preset collector");
  }
  if (options.refs.mode > RefMode::Based) {
    return absl::InvalidArgumentError("there is no such reference mode");
  }
  return create(preset::describe({.collector = options.collector,
                                  .refs = options.refs,
                                  .implicitNullChecks = options.implicitNullChecks}));
}

absl::StatusOr<Model> Model::create(const ModelDescription& description) {
  absl::StatusOr<std::unique_ptr<GcModel>> model = createModel(description);
  if (!model.ok()) return model.status();
  return Model(*std::move(model));
}

absl::StatusOr<Model> Model::parse(std::string_view text, const ModelConstants& constants,
                                   std::string_view fileName) {
  const absl::StatusOr<ModelDescription> description = parseModel(text, constants, fileName);
  if (!description.ok()) return description.status();
  return create(*description);
}

std::string_view Model::name() const { return state_->name; }
const RefEncoding& Model::refs() const { return state_->refs; }
const ObjectLayout& Model::objects() const { return state_->objects; }
const ThreadLayout& Model::thread() const { return state_->thread; }
const std::vector<RuntimeEntry>& Model::entries() const { return state_->entries; }

}  // namespace weir::jit
