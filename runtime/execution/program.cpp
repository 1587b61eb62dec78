#include "runtime/execution/program.h"

#include <fmt/core.h>

#include "ir/presets/presets.h"

namespace weir::runtime {

std::unique_ptr<GcModel> createModel(const Runtime& runtime, std::string onlyKind) {
  return preset::createModel({.collector = runtime.options().collector,
                              .refs = runtime.encoding(),
                              .onlyKind = std::move(onlyKind),
                              .implicitNullChecks = true});
}

absl::Status registerStructs(Runtime& runtime, const Module& module) {
  for (const weir::StructType& type : module.structs()) {
    StructType layout{.size = type.size};
    for (const FieldId id : type.fields) {
      const Field& field = module[id];
      if (field.type == Type::Ref) layout.strongOffsets.push_back(field.offset);
      if (field.type == Type::Weak) layout.weakOffsets.push_back(field.offset);
    }
    if (const absl::Status status = runtime.registerStruct(static_cast<uint32_t>(type.tag), layout);
        !status.ok()) {
      return absl::InvalidArgumentError(fmt::format("the runtime cannot hold struct '{}': {}",
                                                    type.name, std::string(status.message())));
    }
  }
  return absl::OkStatus();
}

}  // namespace weir::runtime
