#include "runtime/execution/program.h"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "ir/presets/presets.h"

namespace weir::runtime {

std::unique_ptr<GcModel> createModel(const Runtime& runtime, std::string onlyKind) {
  return preset::createModel({.collector = runtime.options().collector,
                              .refs = runtime.encoding(),
                              .onlyKind = std::move(onlyKind),
                              .implicitNullChecks = true});
}

absl::Status checkFitsRuntime(const ModelDescription& description) {
  const auto misfit = [&](const std::string& part, std::string_view problem) {
    const auto line = description.origin.lines.find(part);
    return absl::InvalidArgumentError(
        fmt::format("{}:{}:1: error: the reference runtime cannot run this model: {}",
                    description.origin.fileName,
                    line == description.origin.lines.end() ? 1 : line->second, problem));
  };
  const ModelDescription own = preset::describe({});
  const auto fieldsOf = [](const ObjectLayout& objects) {
    return std::tie(objects.headerSize, objects.alignment, objects.minimumSize,
                    objects.arrayLengthOffset, objects.arrayDataOffset, objects.firstStructTag,
                    objects.tagMask, objects.arrayTags);
  };
  if (fieldsOf(description.objects) != fieldsOf(own.objects)) {
    return misfit("objects", "its objects are not laid out as --emit=model shows");
  }
  const ThreadLayout& thread = description.thread;
  const auto fits = [](std::optional<int32_t> offset, std::optional<int32_t> expected) {
    return !offset || offset == expected;
  };
  if (thread.anchor != own.thread.anchor || !fits(thread.state, own.thread.state) ||
      !std::ranges::equal(thread.flags, own.thread.flags, fits)) {
    return misfit("thread", "its thread is not laid out as --emit=model shows");
  }
  for (const RuntimeEntry& entry : description.entries) {
    const std::string part = fmt::format("entry '{}'", entry.name);
    const auto found = std::ranges::find(own.entries, entry.name, &RuntimeEntry::name);
    if (found == own.entries.end()) return misfit(part, "there is no " + part);
    if (entry.parameterTypes != found->parameterTypes || entry.resultType != found->resultType ||
        entry.isSafepoint != found->isSafepoint) {
      return misfit(part, part + " is not declared as --emit=model shows");
    }
  }
  return absl::OkStatus();
}

}  // namespace weir::runtime
