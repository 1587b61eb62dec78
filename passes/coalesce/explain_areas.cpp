#include "passes/coalesce/explain_areas.h"

#include <set>

#include <fmt/core.h>
#include <llvm/ADT/DenseSet.h>

namespace weir {
namespace {

using Ending = std::pair<uint32_t, std::string>;  // A line and a cause.

std::string describeSafepoint(const Module& module, const Node& node) {
  switch (node.op) {
    case Op::GcCall: return fmt::format("the slow path '{}'", module.model().entryOf(node).name);
    case Op::Call: return fmt::format("a call of @{}", module[node.callee()].name());
    case Op::CallExtern: return fmt::format("a call of @{}", module[node.symbol()].name);
    case Op::Exit: return "a side exit";
    default: return "an indirect call";
  }
}

Ending endingIn(const Module& module, const Function& function, RegionId region) {
  for (const NodeId id : function.chain(region)) {
    const Node& node = function[id];
    if (module.model().maySafepoint(node))
      return {node.line, describeSafepoint(module, node) + ", where the state may change"};
    if (leavesFunction(node.op)) return {node.line, fmt::format("'{}'", infoOf(node.op).name)};
  }
  return {function[function[region].first].line,
          "code with no barrier near enough to be worth a copy"};
}

}  // namespace

void explainVersioning(const Module& module, const Function& function, const Area& area,
                       Remarks& remarks) {
  const uint32_t test =
      remarks.addTest(function, function[function[area.regions[0]].first].line, area.mask);
  for (const NodeId guard : area.guards) remarks.merged(function, guard, test);
  if (!remarks.wantsEntries()) return;
  const llvm::DenseSet<RegionId> inside(area.regions.begin(), area.regions.end());
  std::set<Ending> endings;
  for (const RegionId region : area.regions) {
    if (function[region].successors.empty()) endings.insert(endingIn(module, function, region));
    for (const Edge edge : function[region].successors) {
      if (!inside.contains(edge.region)) endings.insert(endingIn(module, function, edge.region));
    }
  }
  for (const auto& [line, cause] : endings) remarks.ended(function, line, test, cause);
}

void explainKept(const Function& function, const Guards& guards, llvm::ArrayRef<RegionId> regions,
                 std::string_view reason, Remarks* remarks) {
  if (remarks == nullptr || !remarks->wantsEntries()) return;
  for (const RegionId region : regions) {
    for (const NodeId id : function.chain(region)) {
      if (guards.maskOf(id) != 0) remarks->kept(function, id, reason);
    }
  }
}

}  // namespace weir
