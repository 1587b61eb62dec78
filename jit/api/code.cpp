#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "jit/api/engine_state.h"

namespace weir::jit {
namespace {

std::string describeSignature(List<Type> parameters, Type result) {
  std::vector<std::string_view> names;
  for (const Type type : parameters) names.push_back(typeName(type));
  return fmt::format("({}) -> {}", fmt::join(names, ", "), typeName(result));
}

/// C cannot tell a ref from a ptr.
bool passesAs(Type inC, Type declared) {
  return inC == declared || (inC == Type::Ptr && declared == Type::Ref);
}

}  // namespace

ModuleSummary::ModuleSummary(const ModuleState& source, const Compilation& compilation)
    : owner(source.owner), byName(source.module.functions().size()) {
  functions.reserve(byName.size());
  for (const FunctionId id : source.module.functionIds()) {
    const weir::Function& function = compilation.module[id];
    functions.push_back({function.name(), function.parameterTypes().vec(), function.resultType(),
                         id, function.isPrivate, function.isDropped});
    if (!function.isDropped) ++statistics.functions;
  }
  std::iota(byName.begin(), byName.end(), 0);
  std::ranges::sort(byName, {}, [&](uint32_t i) { return std::string_view(functions[i].name); });
  if (const Remarks* remarks = compilation.remarks.get()) {
    const BarrierTotals& totals = remarks->totals();
    statistics.barriers = {totals.inserted, totals.elided, totals.merged, totals.tests};
  }
}

const ModuleSummary::Entry& ModuleSummary::entryOf(Function function) const {
  if (function.owner != owner || function.index >= functions.size()) {
    rejectHandle(!function, "function", "module");
  }
  const Entry& entry = functions[function.index];
  if (entry.isPrivate) throw Misuse{fmt::format("@{} is private", entry.name)};
  return entry;
}

Function Code::find(std::string_view name) const {
  const ModuleSummary& summary = state_->summary;
  const auto nameOf = [&](uint32_t i) { return std::string_view(summary.functions[i].name); };
  const auto found = std::ranges::lower_bound(summary.byName, name, {}, nameOf);
  if (found == summary.byName.end() || nameOf(*found) != name) return {};
  return {summary.owner, *found};
}

Statistics Code::statistics() const { return state_->summary.statistics; }

absl::StatusOr<Outcome> Code::invoke(void* thread, Function function,
                                     List<uint64_t> arguments) const {
  return reportingMisuse([&]() -> absl::StatusOr<Outcome> {
    const ModuleSummary::Entry& entry = state_->summary.entryOf(function);
    requireArguments(entry.name, entry.parameterTypes.size(), arguments.size());
    if (thread == nullptr) throw Misuse{fmt::format("@{} needs a thread, not null", entry.name)};
    return state_->compiled->invoke(thread, entry.id, arguments);
  });
}

absl::StatusOr<Code::AnyFunction> Code::untypedEntry(Function function) const& {
  if (state_->engine->engine->isSimulated()) {
    return absl::FailedPreconditionError("simulated code has no C entry point; use invoke");
  }
  return reportingMisuse([&]() -> absl::StatusOr<AnyFunction> {
    const auto found = state_->compiled->entryPoint(state_->summary.entryOf(function).id);
    if (!found.ok()) return found.status();
    return std::bit_cast<AnyFunction>(*found);
  });
}

absl::StatusOr<Code::AnyFunction> Code::checkedEntry(Function function, List<Type> parameters,
                                                     Type result) const {
  return reportingMisuse([&] {
    const ModuleSummary::Entry& entry = state_->summary.entryOf(function);
    if (!passesAs(result, entry.resultType) ||
        !std::ranges::equal(parameters, entry.parameterTypes, passesAs)) {
      throw Misuse{fmt::format("@{} is {}, not {}", entry.name,
                               describeSignature(entry.parameterTypes, entry.resultType),
                               describeSignature(parameters, result))};
    }
    return untypedEntry(function);
  });
}

absl::StatusOr<std::span<const uint8_t>> Code::bytes(Function function) const& {
  return reportingMisuse([&]() -> absl::StatusOr<std::span<const uint8_t>> {
    return state_->compiled->code(state_->summary.entryOf(function).id);
  });
}

}  // namespace weir::jit
