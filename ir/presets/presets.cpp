#include "ir/presets/presets.h"

#include <bit>
#include <cstddef>
#include <iterator>

#include <fmt/format.h>
#include <llvm/Support/ErrorHandling.h>

#include "ir/model/create_model.h"
#include "ir/model/model_text.h"
#include "ir/name_table.h"

namespace weir::preset {
namespace {

constexpr std::string_view kCommon =
#include "ir/presets/common.model.inc"
    ;
constexpr std::string_view kSatb =
#include "ir/presets/satb.model.inc"
    ;
constexpr std::string_view kForwarding =
#include "ir/presets/forwarding.model.inc"
    ;
constexpr std::string_view kShenandoah =
#include "ir/presets/shenandoah.model.inc"
    ;
constexpr std::string_view kBrooks =
#include "ir/presets/brooks.model.inc"
    ;
constexpr std::string_view kG1 =
#include "ir/presets/g1.model.inc"
    ;

/// What follows the common part, by collector.
constexpr std::array<std::array<std::string_view, 3>, kCollectorNames.size()> kParts = {{
    {kShenandoah, kForwarding, kSatb},
    {kBrooks, kForwarding, kSatb},
    {kG1, kSatb},
    {},
}};

constexpr uint32_t kSmallestPage = 4096;

constexpr size_t flagOffset(StateMask flag) {
  return offsetof(Thread, flags) + std::countr_zero(flag);
}

constexpr std::pair<std::string_view, size_t> kConstants[] = {
    {"headerSize", kHeaderSize},
    {"objectAlignment", kObjectAlignment},
    {"minObjectSize", kMinObjectSize},
    {"arrayLengthOffset", kArrayLengthOffset},
    {"arrayDataOffset", kArrayDataOffset},
    {"firstStructTag", kFirstStructTag},
    {"tagMask", kTagMask},
    {"forwardingShift", kForwardingShift},
    {"regionShift", kRegionShift},
    {"cardShift", kCardShift},
    {"dirtyCard", kDirtyCard},
    // A batch that starts just below the limit, and one plain barrier after it, fit in the slack.
    {"satbBatch", kSatbSlack - 1},
    {"state", offsetof(Thread, state)},
    {"hasForwardedFlag", flagOffset(kHasForwarded)},
    {"markingFlag", flagOffset(kMarking)},
    {"evacuationFlag", flagOffset(kEvacuation)},
    {"updateRefsFlag", flagOffset(kUpdateRefs)},
    {"weakRootsFlag", flagOffset(kWeakRoots)},
    {"pollRequested", offsetof(Thread, pollRequested)},
    {"allocationTop", offsetof(Thread, allocationTop)},
    {"allocationLimit", offsetof(Thread, allocationLimit)},
    {"satbCursor", offsetof(Thread, satbCursor)},
    {"satbLimit", offsetof(Thread, satbLimit)},
    {"collectionSet", offsetof(Thread, collectionSet)},
    {"anchor", offsetof(Thread, anchor)},
    {"cardTable", offsetof(Thread, cardTable)},
};

template <typename T>
T orDie(absl::StatusOr<T> result) {
  if (!result.ok()) llvm::report_fatal_error(result.status().ToString().c_str());
  return *std::move(result);
}

}  // namespace

std::string modelText(const Options& options) {
  std::string text =
      fmt::format("model {}\nreferences {}", nameIn(kCollectorNames, options.collector),
                  nameIn(kRefModeNames, options.refs.mode));
  const auto out = std::back_inserter(text);
  if (options.refs.mode == RefMode::Based) fmt::format_to(out, " {:#x}", options.refs.base);
  if (options.implicitNullChecks) fmt::format_to(out, "\nnull_guard {}", kSmallestPage);
  text += "\n\n; From weir/preset_abi.h.\n";
  for (const auto& [name, value] : kConstants) fmt::format_to(out, "const ${} = {}\n", name, value);
  text.append("\n").append(kCommon);
  for (const std::string_view part : kParts[static_cast<size_t>(options.collector)]) {
    if (!part.empty()) text.append("\n").append(part);
  }
  return text;
}

ModelDescription describe(const Options& options) {
  ModelDescription description = orDie(parseModel(modelText(options), {}, "<preset>"));
  std::erase_if(description.barriers, [&](const BarrierDescription& barrier) {
    return !options.onlyKind.empty() && barrier.kind != options.onlyKind;
  });
  return description;
}

std::unique_ptr<GcModel> createModel(const Options& options) {
  return orDie(weir::createModel(describe(options)));
}

}  // namespace weir::preset
