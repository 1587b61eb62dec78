#include "runtime/execution/program.h"

#include "ir/presets/presets.h"

namespace weir::runtime {

std::unique_ptr<GcModel> createModel(const Runtime& runtime, std::string onlyKind) {
  return preset::createModel({.collector = runtime.options().collector,
                              .refs = runtime.encoding(),
                              .onlyKind = std::move(onlyKind),
                              .implicitNullChecks = true});
}

}  // namespace weir::runtime
