#include "ir/presets/presets.h"

#include <cstddef>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <llvm/Support/ErrorHandling.h>

#include "ir/edit/inliner.h"
#include "ir/name_table.h"
#include "ir/text/parser.h"

namespace weir::preset {
namespace {

constexpr std::string_view kBodies =
#include "ir/presets/bodies.weir.inc"
    ;

struct BarrierRow {
  std::string_view name;  // Also names its body.
  std::string_view kind;
  BarrierSite site;
  StateMask mask;
  Elisions elisions{};
};

using Repeats = Elisions::Repeats;
constexpr Elisions kResolving{.onFreshObject = true, .onNull = true, .repeats = Repeats::KeepFirst};
constexpr BarrierRow kSatb{"satb",
                           "SATB",
                           BarrierSite::BeforeRefStore,
                           kMarking,
                           {.onFreshObject = true, .repeats = Repeats::KeepFirst}};

constexpr uint32_t kSmallestPage = 4096;
constexpr StateMask kWeakMask = kMarking | kHasForwarded | kWeakRoots;
constexpr BarrierRow kSatbRange{
    "satb_range", "SATB", BarrierSite::BeforeRangeStore, kMarking, {.onFreshObject = true}};

constexpr std::array kShenandoah = {
    BarrierRow{"lrb", "LRB", BarrierSite::LoadedRef, kHasForwarded, {.onNullTest = true}},
    BarrierRow{"weak", "LRB", BarrierSite::LoadedWeakRef, kWeakMask},
    BarrierRow{"cas", "LRB", BarrierSite::RefCas, kHasForwarded},
    BarrierRow{"lrb_range", "LRB", BarrierSite::BeforeRangeLoad, kHasForwarded},
    kSatbRange,
    kSatb,
};

constexpr std::array kBrooks = {
    BarrierRow{"wb", "WB", BarrierSite::WrittenObject, kHasForwarded, kResolving},
    BarrierRow{"rb", "WB", BarrierSite::ReadObject, kHasForwarded, kResolving},
    BarrierRow{"rb_value", "WB", BarrierSite::StoredRef, kHasForwarded, kResolving},
    BarrierRow{"acmp", "WB", BarrierSite::RefComparison, kHasForwarded},
    BarrierRow{"weak", "WB", BarrierSite::LoadedWeakRef, kWeakMask},
    BarrierRow{"cas", "WB", BarrierSite::RefCas, kHasForwarded},
    BarrierRow{"rb_range", "WB", BarrierSite::BeforeRangeLoad, kHasForwarded},
    kSatbRange,
    kSatb,
};

// Nothing moves while mutators run, so only stores and weak loads have barriers.
constexpr Elisions kCardMarking{
    .onFreshObject = true, .onNull = true, .repeats = Repeats::KeepLast, .coversObject = true};
constexpr std::array kG1 = {
    BarrierRow{"weak", "SATB", BarrierSite::LoadedWeakRef, kWeakMask},
    kSatbRange,
    kSatb,
    BarrierRow{"card", "card", BarrierSite::AfterRefStore, 0, kCardMarking},
    BarrierRow{"card_range", "card", BarrierSite::AfterRangeStore, 0, {.onFreshObject = true}},
};

llvm::ArrayRef<BarrierRow> barriersOf(Collector collector) {
  switch (collector) {
    case Collector::Shenandoah: return kShenandoah;
    case Collector::Brooks: return kBrooks;
    case Collector::G1: return kG1;
    case Collector::None: break;
  }
  return {};
}

void describeLayout(GcModel& model) {
  model.objects = {.headerSize = kHeaderSize,
                   .alignment = kObjectAlignment,
                   .minimumSize = kMinObjectSize,
                   .arrayLengthOffset = kArrayLengthOffset,
                   .arrayDataOffset = kArrayDataOffset,
                   .firstStructTag = kFirstStructTag,
                   .tagMask = kTagMask,
                   .arrayTags = {}};
  for (unsigned i = 0; i < kTypeCount; ++i) {
    model.objects.arrayTags[i] = arrayTag(static_cast<Type>(i));
  }
  model.thread.state = offsetof(Thread, state);
  model.thread.anchor = offsetof(Thread, anchor);
  for (unsigned bit = 0; bit < kStateBitCount; ++bit) {
    model.thread.flags[bit] = static_cast<int32_t>(offsetof(Thread, flags) + bit);
  }
  model.entries = {
      {std::string(kPoll), {}, Type::Void, true},
      {std::string(kAllocate), {Type::I64}, Type::Ptr, true},
      {std::string(kFlushSatb), {}, Type::Void, false},
      {std::string(kEvacuate), {Type::Ref}, Type::Ref, false},
      {std::string(kHeal), {Type::Ref, Type::Ref, Type::I64}, Type::Ref, false},
      {std::string(kLoadWeak), {Type::Ref}, Type::Ref, false},
  };
  for (const std::string_view name : {kLogRange, kHealRange, kResolveRange}) {
    model.entries.push_back(
        {std::string(name), {Type::Ref, Type::I64, Type::I64}, Type::Void, false});
  }
}

void readBodies(GcModel& model) {
  const std::string text = absl::StrReplaceAll(
      {kBodies.data(), kBodies.size()},
      {
          {"$pollRequested", fmt::to_string(offsetof(Thread, pollRequested))},
          {"$allocationTop", fmt::to_string(offsetof(Thread, allocationTop))},
          {"$allocationLimit", fmt::to_string(offsetof(Thread, allocationLimit))},
          {"$satbCursor", fmt::to_string(offsetof(Thread, satbCursor))},
          {"$satbLimit", fmt::to_string(offsetof(Thread, satbLimit))},
          {"$collectionSet", fmt::to_string(offsetof(Thread, collectionSet))},
          {"$cardTable", fmt::to_string(offsetof(Thread, cardTable))},
          {"$cardShift", fmt::to_string(kCardShift)},
          {"$dirtyCard", fmt::to_string(unsigned{kDirtyCard})},
          {"$regionShift", fmt::to_string(kRegionShift)},
          {"$forwardingShift", fmt::to_string(kForwardingShift)},
          {"$referenceSize", fmt::to_string(1U << model.refs.sizeShift())},
      });
  absl::StatusOr<Module> bodies = parseModule(model, text, "bodies.weir");
  if (!bodies.ok()) llvm::report_fatal_error(bodies.status().ToString().c_str());
  model.bodies = *std::move(bodies);
  flattenBodies(model.bodies);
}

FunctionId bodyNamed(const GcModel& model, std::string_view name) {
  if (const std::optional<FunctionId> id = model.bodies.findFunction(name)) return *id;
  llvm_unreachable("every preset barrier has a body");
}

// A batch that starts just below the limit, and one plain barrier after it, fit in the slack.
void addSatbBatching(GcModel& model) {
  const size_t satb = model.barriers.size() - 1;
  const auto step = [&](std::string_view name) {
    model.barriers.push_back({std::string(name), std::string(kSatb.kind), BarrierSite::BatchStep, 0,
                              bodyNamed(model, name)});
    return static_cast<uint32_t>(model.barriers.size() - 1);
  };
  const Batching batching{step("satb_cursor"), step("satb_reserve"), step("satb_append"),
                          step("satb_commit"), kSatbSlack - 1};
  model.barriers[satb].batching = batching;
  if (model.refs.mode != RefMode::Wide)
    model.barriers[batching.append].pairBody = bodyNamed(model, "satb_append_pair");
}

}  // namespace

std::unique_ptr<GcModel> createModel(const Options& options) {
  auto model = std::make_unique<GcModel>();
  model->name = nameIn(kCollectorNames, options.collector);
  model->refs = options.refs;
  describeLayout(*model);
  readBodies(*model);
  model->poll = bodyNamed(*model, "poll");
  model->allocate = bodyNamed(*model, "allocate");
  for (const BarrierRow& row : barriersOf(options.collector)) {
    if (!options.onlyKind.empty() && options.onlyKind != row.kind) continue;
    model->barriers.push_back({std::string(row.name), std::string(row.kind), row.site, row.mask,
                               bodyNamed(*model, row.name), row.elisions});
    if (row.name == kSatb.name) addSatbBatching(*model);
  }
  model->marksAlone = true;
  model->nullGuardSize = options.implicitNullChecks ? kSmallestPage : 0;
  return model;
}

}  // namespace weir::preset
