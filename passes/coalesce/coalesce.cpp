// Each profitable area exists twice. Every edge into it tests the union of its masks: if no bit is
// set, control goes to the idle version, which has no guard left; otherwise to the active one.
//
// This is sound because an area holds no safepoint, and a thread's state changes only at one. A
// call, a taken poll or a slow allocation lies outside, so the edge that comes back from it is an
// entry like any other, and may cross to the other version.
#include "passes/coalesce/coalesce.h"

#include "ir/analysis/frequencies.h"
#include "ir/edit/inliner.h"
#include "ir/edit/ssa_repair.h"
#include "passes/coalesce/areas.h"

namespace weir {
namespace {

class Versioner {
 public:
  Versioner(Function& function, const Cfg& cfg, const Guards& guards)
      : function_(function),
        guards_(guards),
        schedule_(function, cfg),
        builder_(function, Folding::Off),
        idle_(schedule_, builder_),
        repair_(function, schedule_) {}

  void run(const std::vector<Area>& areas) {
    for (const Area& area : areas) {
      copy(area);
      for (const Edge entry : area.entries) testOn(entry, area.mask);
    }
    repair_.run();
    for (const Area& area : areas) settleGuards(area);
  }

 private:
  void copy(const Area& area) {
    for (const RegionId region : area.regions) {
      const RegionId copy = idle_.addCopy(region, 1 - kActiveProbability);
      builder_.appendTo(copy);
      idle_.copyNodes(region);
      idle_.copyTerminator(region);
      repair_.addCopy(idle_, region);
      function_[copy].version = Version::Idle;
      function_[region].version = Version::Active;
      function_[region].frequency *= float{kActiveProbability};
    }
    for (const RegionId region : area.regions) {
      for (uint32_t i = 0; i < function_[region].successors.size(); ++i) {
        const RegionId next = function_[region].successors[i].region;
        const RegionId target = idle_.copyOf(next) == RegionId::None ? next : idle_.copyOf(next);
        function_.addEdge(idle_.copyOf(region), target, idle_.argumentsOf(region, i));
      }
    }
  }

  void testOn(Edge entry, StateMask mask) {
    const RegionId active = function_[entry.region].successors[entry.index].region;
    const auto arguments = function_.edgeArguments(entry.region, entry.index);
    const RegionId test =
        function_.addRegion(NameId::None, function_.edgeFrequency(entry.region, entry.index));
    function_.redirectEdge(entry.region, entry.index, test);
    builder_.appendTo(test);
    builder_.setLine(function_[function_[active].first].line);
    builder_.branch(builder_.stateTest(mask), kActiveProbability);
    function_.addEdge(test, active, arguments);
    function_.addEdge(test, idle_.copyOf(active), arguments);
  }

  void settleGuards(const Area& area) {
    for (const NodeId guard : area.guards) {
      const NodeId idle = idle_.valueOf(guard);
      // Some bit of the area's mask is set in the active version.
      const bool isCertain = guards_.maskOf(guard) == area.mask;
      if (function_[guard].op == Op::GcState) {
        function_.replace(idle, builder_.constant(Type::I32, 0));
        if (isCertain) function_.replace(guard, builder_.constant(Type::I32, area.mask));
      } else {
        const bool hasResult = function_[idle].type != Type::Void;
        replaceSite(function_, idle, hasResult ? function_.inputs(idle)[0] : NodeId::None);
        if (isCertain) function_[guard].variant = static_cast<uint8_t>(Guard::None);
      }
    }
  }

  Function& function_;
  const Guards& guards_;
  Schedule schedule_;
  Builder builder_;
  Cloner idle_;
  SsaRepair repair_;
};

}  // namespace

void coalesce(const Module& module, Function& function) {
  const Guards guards(module, function);
  if (guards.count() == 0) return;
  ensureFrequencies(function);
  isolateGuardRuns(module, function, guards);
  const Cfg cfg(function);
  const std::vector<Area> areas = findProfitableAreas(module, function, cfg, guards);
  if (!areas.empty()) Versioner(function, cfg, guards).run(areas);
}

}  // namespace weir
