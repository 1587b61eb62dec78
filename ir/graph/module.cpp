#include "ir/graph/module.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include <fmt/core.h>
#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include "ir/graph/gc_model.h"
#include "ir/limits.h"

namespace weir {
namespace {

/// The bytes of one struct, and which of them are taken.
class StructBytes {
 public:
  explicit StructBytes(uint32_t headerSize) : taken_(headerSize, true) {}

  bool isFree(uint32_t offset, uint32_t size) {
    if (taken_.size() < offset + size) taken_.resize(offset + size);
    return taken_.find_first_in(offset, offset + size) < 0;
  }
  uint32_t firstFree(unsigned shift) {
    uint32_t& offset = searched_[shift];
    while (!isFree(offset, 1U << shift)) offset += 1U << shift;
    return offset;
  }
  void take(uint32_t offset, uint32_t size) {
    if (taken_.size() < offset + size) taken_.resize(offset + size);
    taken_.set(offset, offset + size);
  }
  uint32_t end() const { return taken_.find_last() + 1; }

 private:
  llvm::BitVector taken_;
  std::array<uint32_t, 4> searched_{};
};

absl::Status fieldError(const Field& field, std::string_view problem) {
  return absl::InvalidArgumentError(
      fmt::format("field '{}' at offset {} {}", field.name, field.offset, problem));
}

}  // namespace

absl::StatusOr<StructId> Module::addStruct(std::string name, std::vector<Field> fields,
                                           const StructOptions& options) {
  const ObjectLayout& layout = model_->objects;
  size_t ancestors = 0;
  for (std::optional<StructId> at = options.parent; at; at = structs_[*at].parent) ++ancestors;
  if (ancestors > limits::kAncestors) {
    return absl::InvalidArgumentError(
        fmt::format("more than the limit of {} ancestors", limits::kAncestors));
  }
  StructBytes bytes(layout.headerSize);
  if (options.tag && (*options.tag & ~layout.tagMask) != 0) {
    return absl::InvalidArgumentError(fmt::format(
        "tag {:#x} does not fit the model's tag mask, {:#x}", *options.tag, layout.tagMask));
  }
  const uint64_t tag = options.tag.value_or(
      layout.firstStructTag + (uint64_t{structs_.size()} << std::countr_zero(layout.tagMask)));
  if (!options.tag && ((tag & ~layout.tagMask) != 0 || llvm::is_contained(layout.arrayTags, tag))) {
    return absl::InvalidArgumentError(fmt::format(
        "this struct needs a tag: the next number, {:#x}, is an array's or past the tag mask",
        tag));
  }
  StructType type{.name = std::move(name),
                  .tag = tag,
                  .hasExactTag = options.tag.has_value(),
                  .parent = options.parent};
  if (options.parent) type.fields = structs_[*options.parent].fields;
  for (const FieldId inherited : type.fields) {
    bytes.take(fields_[inherited].offset, 1U << model_->sizeShiftOf(fields_[inherited].type));
  }
  for (const bool exact : {true, false}) {
    for (Field& field : fields) {
      if (field.hasExactOffset != exact) continue;
      const unsigned shift = model_->sizeShiftOf(field.type);
      const uint32_t size = 1U << shift;
      if (!exact) field.offset = bytes.firstFree(shift);
      if (field.offset > kMaxStructSize - size) {
        return fieldError(field, fmt::format("is past the limit of {} bytes", kMaxStructSize));
      }
      if (field.offset % size != 0) {
        return fieldError(field, fmt::format("is not aligned to its {} bytes", size));
      }
      if (!bytes.isFree(field.offset, size)) {
        return fieldError(field, "overlaps the header or another field");
      }
      bytes.take(field.offset, size);
    }
  }

  const auto id = static_cast<StructId>(structs_.size());
  const auto size = static_cast<uint32_t>(llvm::alignTo(bytes.end(), layout.alignment));
  type.size = std::max(size, layout.minimumSize);
  for (Field& field : fields) {
    field.owner = id;
    type.fields.push_back(fields_.add(std::move(field)));
  }
  return structs_.add(std::move(type));
}

std::optional<FunctionId> Module::findFunction(std::string_view name) const {
  for (const FunctionId id : functionIds()) {
    if (functions_[id].name() == name) return id;
  }
  return std::nullopt;
}

}  // namespace weir
