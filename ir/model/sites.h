// What each site asks of a barrier, and allows it.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "weir/model_description.h"

namespace weir::model {

/// BatchStep has no name, as no description may use it.
inline constexpr std::array<std::string_view, 12> kSiteNames = {
    "read_object",     "written_object",    "stored_ref",         "before_ref_store",
    "after_ref_store", "loaded_ref",        "loaded_weak_ref",    "ref_cas",
    "ref_comparison",  "before_range_load", "before_range_store", "after_range_store"};
static_assert(kSiteNames.size() == static_cast<size_t>(BarrierSite::BatchStep));

enum class Elision : uint8_t { FreshObject, Null, NullTest, KeepFirst, KeepLast, CoversObject };
inline constexpr std::array<std::string_view, 6> kElisionNames = {
    "on_fresh_object", "on_null", "on_null_test", "keep_first", "keep_last", "covers_object"};

struct BodySignature {
  std::vector<Type> parameters;
  Type result = Type::Void;
};

struct SiteRules {
  BodySignature signature;
  /// Those that the elision pass applies there, and the checker can prove.
  std::vector<Elision> elisions{};
};

inline SiteRules rulesOf(BarrierSite site) {
  using enum Type;
  using enum Elision;
  using enum BarrierSite;
  switch (site) {
    case ReadObject:
    case WrittenObject: return {{{Ref}, Ref}, {FreshObject, Null, KeepFirst}};
    case StoredRef: return {{{Ref}, Ref}, {FreshObject, Null, KeepFirst}};
    case BeforeRefStore: return {{{Ref, I64}}, {FreshObject, KeepFirst, CoversObject}};
    case AfterRefStore: return {{{Ref, I64, Ref}}, {FreshObject, Null, KeepLast, CoversObject}};
    case LoadedRef: return {{{Ref, Ref, I64}, Ref}, {NullTest}};
    case LoadedWeakRef: return {{{Ref, Ref, I64}, Ref}};
    case RefCas: return {{{Bool, Ref, I64, Ref, Ref}, Bool}};
    case RefComparison: return {{{Bool, Ref, Ref}, Bool}};
    default: return {{{Ref, I64, I64}}, {FreshObject}};
  }
}

/// Where fills and copies do the work of a site.
constexpr std::optional<BarrierSite> rangeSiteOf(BarrierSite site) {
  switch (site) {
    case BarrierSite::StoredRef:
    case BarrierSite::LoadedRef: return BarrierSite::BeforeRangeLoad;
    case BarrierSite::BeforeRefStore: return BarrierSite::BeforeRangeStore;
    case BarrierSite::AfterRefStore: return BarrierSite::AfterRangeStore;
    default: return std::nullopt;
  }
}

constexpr bool isRangeSite(BarrierSite site) {
  return site >= BarrierSite::BeforeRangeLoad && site <= BarrierSite::AfterRangeStore;
}

}  // namespace weir::model
