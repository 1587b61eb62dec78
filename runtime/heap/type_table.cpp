#include "runtime/heap/type_table.h"

#include <algorithm>
#include <bit>
#include <string_view>

#include <fmt/core.h>

namespace weir::runtime {
namespace {

absl::Status invalidType(std::string_view kind, uint32_t tag, std::string_view cause) {
  return absl::InvalidArgumentError(fmt::format("{} with tag {}: {}", kind, tag, cause));
}

absl::Status checkTag(std::string_view kind, uint32_t tag) {
  if (tag >= preset::kFirstStructTag && tag <= preset::kTagMask) return absl::OkStatus();
  return invalidType(
      kind, tag,
      fmt::format("the tag must be from {} to {}", preset::kFirstStructTag, preset::kTagMask));
}

constexpr std::string_view kTagIsTaken = "the tag already has another layout";

}  // namespace

TypeTable::TypeTable(Mapping memory, RefEncoding encoding)
    : memory_(std::move(memory)),
      layouts_(pointerTo<Layout>(memory_.start())),
      slotSize_(1U << encoding.sizeShift()) {
  for (unsigned index = 0; index < kTypeCount; ++index) {
    const auto element = static_cast<Type>(index);
    if (!(kElementTypes | kReferences).contains(element)) continue;
    layouts_[preset::arrayTag(element)] = arrayLayout(element);
  }
  layouts_[kFillerTag] = {.kind = Layout::Kind::Filler};
}

Layout TypeTable::arrayLayout(Type element) const {
  return {.kind = isReference(element) ? Layout::Kind::ReferenceArray : Layout::Kind::Array,
          .element = element,
          .elementShift = static_cast<uint8_t>(sizeShift(element, std::countr_zero(slotSize_)))};
}

absl::Status TypeTable::addArray(uint32_t tag, Type element) {
  if (!kElementTypes.contains(element))
    return invalidType("array", tag, "no array holds that type");
  if (tag == preset::arrayTag(element)) return absl::OkStatus();
  if (absl::Status status = checkTag("array", tag); !status.ok()) return status;
  const std::lock_guard lock(mutex_);
  Layout& layout = layouts_[tag];
  if (layout.kind == Layout::Kind::Unknown) layout = arrayLayout(element);
  return layout.element == element ? absl::OkStatus() : invalidType("array", tag, kTagIsTaken);
}

absl::Status TypeTable::add(uint32_t tag, const StructType& type) {
  const auto invalid = [tag](std::string_view cause) { return invalidType("struct", tag, cause); };
  if (absl::Status status = checkTag("struct", tag); !status.ok()) return status;
  if (type.size < preset::kMinObjectSize || type.size > kMaxRegularSize ||
      type.size % kWordSize != 0) {
    return invalid(fmt::format("size {} is not a multiple of {} from {} to {}", type.size,
                               kWordSize, preset::kMinObjectSize, kMaxRegularSize));
  }
  std::vector<uint32_t> offsets = type.strongOffsets;
  offsets.insert(offsets.end(), type.weakOffsets.begin(), type.weakOffsets.end());
  std::vector<bool> taken(type.size / slotSize_);
  for (const uint32_t offset : offsets) {
    if (offset < preset::kHeaderSize || offset >= type.size || offset % slotSize_ != 0) {
      return invalid(fmt::format("offset {} is not an aligned slot in its body", offset));
    }
    if (taken[offset / slotSize_]) return invalid(fmt::format("offset {} is given twice", offset));
    taken[offset / slotSize_] = true;
  }

  const std::lock_guard lock(mutex_);
  Layout& layout = layouts_[tag];
  if (layout.kind != Layout::Kind::Unknown) {
    const bool same = layout.structSize == type.size &&
                      layout.strongCount == type.strongOffsets.size() &&
                      std::ranges::equal(layout.slots(), offsets);
    return same ? absl::OkStatus() : invalid(kTagIsTaken);
  }
  const std::vector<uint32_t>& kept = offsets_.emplace_back(std::move(offsets));
  layout = {.kind = Layout::Kind::Struct,
            .structSize = type.size,
            .strongCount = static_cast<uint32_t>(type.strongOffsets.size()),
            .slotCount = static_cast<uint32_t>(kept.size()),
            .offsets = kept.data()};
  return absl::OkStatus();
}

}  // namespace weir::runtime
