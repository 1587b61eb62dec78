#include "tools/optdriver/model.h"

#include <fmt/core.h>

#include "ir/model/create_model.h"
#include "ir/model/model_text.h"
#include "ir/name_table.h"
#include "ir/presets/presets.h"
#include "runtime/execution/program.h"
#include "tools/optdriver/files.h"

namespace weir::optdriver {
namespace {

// With no heap to ask, take a base that no shortcut fits: above 4 GiB, and with bit 31 set.
constexpr uint64_t kRepresentativeBase = 0x7f'8000'0000;

RefEncoding encodingWithoutHeap(RefMode mode) {
  return {.mode = mode, .base = mode == RefMode::Based ? kRepresentativeBase : 0};
}

preset::Options presetOptions(const Options& options) {
  return {.collector = options.runtime.collector,
          .refs = encodingWithoutHeap(options.runtime.refMode.value_or(RefMode::Unscaled)),
          .implicitNullChecks = true};
}

absl::StatusOr<ModelDescription> readDescription(const Options& options) {
  if (options.modelFile.empty()) return preset::describe(presetOptions(options));
  const absl::StatusOr<std::string> source = readInput(options.modelFile);
  if (!source.ok()) return source.status();
  return parseModel(*source, {}, options.modelFile);
}

absl::StatusOr<ModelDescription> describeModel(const Options& options) {
  absl::StatusOr<ModelDescription> description = readDescription(options);
  if (!description.ok()) return description;
  if (const std::optional<RefMode> mode = options.runtime.refMode;
      mode && mode != description->refs.mode) {
    description->refs = encodingWithoutHeap(*mode);
  }
  if (options.emit == Emit::Object) description->nullGuardSize = 0;  // It has no signal handler.
  if (options.threadRegister) {
    runtime::threadRegisterOf(description->thread, options.cpu) = *options.threadRegister;
  }
  return description;
}

}  // namespace

absl::StatusOr<std::unique_ptr<GcModel>> loadModel(const Options& options) {
  const absl::StatusOr<ModelDescription> description = describeModel(options);
  if (!description.ok()) return description.status();
  return createModel(*description);
}

absl::StatusOr<std::string> presetText(const Options& options) {
  if (!options.modelFile.empty() || options.threadRegister) {
    return absl::InvalidArgumentError(
        "--emit=model prints a preset, and takes only --gc and --refs");
  }
  return preset::modelText(presetOptions(options));
}

absl::StatusOr<Machine> createMachine(const Options& options) {
  absl::StatusOr<ModelDescription> description = describeModel(options);
  if (!description.ok()) return description.status();
  runtime::Options runtimeOptions = options.runtime;
  if (!options.modelFile.empty()) {
    if (absl::Status status = runtime::checkFitsRuntime(*description); !status.ok()) return status;
    runtimeOptions.refMode = description->refs.mode;
    // A guess could pair a moving collector with barriers that do not serve it.
    const auto namesake = findIn<preset::Collector>(preset::kCollectorNames, description->name);
    if (!options.namesCollector && !namesake) {
      return absl::InvalidArgumentError(
          fmt::format("say with --gc which of the runtime's collectors the model '{}' is for",
                      description->name));
    }
    if (!options.namesCollector) runtimeOptions.collector = *namesake;
  }
  auto runtime = runtime::Runtime::create(std::move(runtimeOptions));
  if (!runtime.ok()) return runtime.status();
  description->refs = (*runtime)->encoding();
  auto model = createModel(*description);
  if (!model.ok()) return model.status();
  return Machine{*std::move(runtime), *std::move(model)};
}

}  // namespace weir::optdriver
