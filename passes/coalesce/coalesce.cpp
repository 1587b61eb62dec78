// Each profitable area exists in several versions. Every edge into it tests the union of its masks:
// if no bit is set, control goes to the idle version, which has no guard left. Where it pays, a
// second test, in cold code, picks between a version for marking alone and one for the other bits.
//
// This is sound because an area holds no safepoint, and a thread's state changes only at one. A
// call, a taken poll or a slow allocation lies outside, so the edge that comes back from it is an
// entry like any other, and may cross to another version.
#include "passes/coalesce/coalesce.h"

#include <optional>

#include <llvm/ADT/STLExtras.h>

#include "ir/analysis/frequencies.h"
#include "ir/edit/inliner.h"
#include "ir/edit/ssa_repair.h"
#include "ir/edit/unshare.h"
#include "passes/barriers/element_index.h"
#include "passes/coalesce/areas.h"
#include "passes/coalesce/explain_areas.h"
#include "passes/coalesce/hand_overs.h"
#include "passes/simplify/remove_redundant_phis.h"
#include "passes/simplify/simplify.h"

namespace weir {
namespace {

// The code budget. A copy may cost this many nodes for each guard that it settles, which keeps
// growth linear: no node exists more than three times.
constexpr size_t kNodesPerGuardForIdle = 256;
constexpr size_t kNodesPerGuardForMarking = 6;
constexpr size_t kNodesPerHotGuardForMarking = 16;
constexpr size_t kFreeNodes = 32;
// A hand-over costs up to four moves: into a slow path and out again, for each cold version. A nest
// loses little if only its innermost loops are versioned, so it gives way sooner than other areas.
constexpr double kHandOversPerNode = 2;
constexpr double kHandOversPerNodeOfNest = 0.4;
constexpr double kFreeHandOvers = 256;
// A third version costs the collector's paths a second test, so it must save more than that.
constexpr float kLeastGainForMarking = 2.5F;
constexpr float kHotGain = 64;
// Marking is the longer phase, so its version comes first.
constexpr double kForwardingProbability = 0.4;

/// What a version knows of the state word.
struct Knowledge {
  Version version;
  StateMask clear;
  StateMask someOf;  // At least one of these is set, unless this is 0.
  float share;       // Of the area's runs.
};

struct Plan {
  const Area* area;
  Knowledge original;
  std::optional<Knowledge> marking;

  Knowledge idle() const { return {Version::Idle, area->mask, 0, 1 - float{kActiveProbability}}; }
};

size_t sizeOf(const Schedule& schedule, const Area& area) {
  size_t size = 0;
  for (const RegionId region : area.regions) size += schedule.nodesIn(region).size();
  return size;
}

double handOverBudget(const Schedule& schedule, const Area& area) {
  const double perNode = area.hasNest ? kHandOversPerNodeOfNest : kHandOversPerNode;
  return (perNode * static_cast<double>(sizeOf(schedule, area))) + kFreeHandOvers;
}

/// Removes the areas that would hand too many values from version to version, and returns their
/// regions.
std::vector<RegionId> removeCrowded(const Function& function, const Cfg& cfg,
                                    const Schedule& schedule, std::vector<Area>& areas) {
  const auto cannotBeCrowded = [&](const Area& area) {
    return static_cast<double>(area.entries.size() * sizeOf(schedule, area)) <=
           handOverBudget(schedule, area);
  };
  if (llvm::all_of(areas, cannotBeCrowded)) return {};
  const std::vector<size_t> handOvers = countHandOvers(function, cfg, schedule, areas);
  std::vector<RegionId> crowded;
  for (size_t i = 0; i < areas.size(); ++i) {
    if (static_cast<double>(handOvers[i]) <= handOverBudget(schedule, areas[i])) continue;
    llvm::append_range(crowded, std::exchange(areas[i].regions, {}));
  }
  std::erase_if(areas, [](const Area& area) { return area.regions.empty(); });
  return crowded;
}

std::optional<Plan> planVersions(const GcModel& model, const Schedule& schedule, const Area& area) {
  const size_t size = sizeOf(schedule, area);
  const auto fits = [&](size_t perGuard) {
    return size <= (perGuard * area.guards.size()) + kFreeNodes;
  };
  if (!area.hasCycle && !fits(kNodesPerGuardForIdle)) return std::nullopt;

  constexpr float kShare = kActiveProbability;
  const StateMask others = area.mask & ~kMarking;
  if (others == 0) return Plan{&area, {Version::Marking, 0, kMarking, kShare}, std::nullopt};
  if (others == area.mask || area.gain < kLeastGainForMarking ||
      !fits(area.gain < kHotGain ? kNodesPerGuardForMarking : kNodesPerHotGuardForMarking)) {
    return Plan{&area, {Version::Active, 0, area.mask, kShare}, std::nullopt};
  }
  const Knowledge rest = model.marksAlone
                             ? Knowledge{Version::Forwarding, kMarking, others, kShare / 2}
                             : Knowledge{Version::Active, 0, others, kShare / 2};
  return Plan{&area, rest, Knowledge{Version::Marking, others, kMarking, kShare / 2}};
}

// Back ends repeat a comparison at each branch. If branches shared one, versions would need a phi
// for it.
void unshareConditions(Function& function) {
  Unsharer unsharer(function);
  for (const RegionId region : function.regionIds()) {
    const NodeId branch = function[region].last;
    if (function[branch].op == Op::Branch && function[function[branch].in[0]].op == Op::Cmp)
      unsharer.unshare(branch, 0);
  }
}

/// Makes room for the versions, their phis and the expansion to come, so the graph moves only once.
void reserveFor(llvm::ArrayRef<Plan> plans, const Schedule& schedule, const Guards& guards,
                Function& function) {
  constexpr size_t kNodesPerEntry = 5;
  constexpr size_t kNodesPerBarrier = 8;
  constexpr size_t kRegionsPerBarrier = 4;
  size_t nodes = function.nodeCount();
  size_t regions = function.regionCount();
  for (const Plan& plan : plans) {
    const size_t copies = plan.marking ? 2 : 1;
    nodes += copies * (sizeOf(schedule, *plan.area) + (kNodesPerEntry * plan.area->entries.size()));
    regions += copies * (plan.area->regions.size() + plan.area->entries.size());
  }
  function.reserve((nodes * 7 / 4) + (kNodesPerBarrier * guards.count()),
                   regions + (kRegionsPerBarrier * guards.count()));
}

class Versioner {
 public:
  Versioner(Function& function, const Schedule& schedule, const Guards& guards)
      : function_(function),
        guards_(guards),
        builder_(function, Folding::Off),
        idle_(schedule, builder_),
        marking_(schedule, builder_),
        repair_(function, schedule) {}

  void run(const std::vector<Plan>& plans) {
    for (const Plan& plan : plans) {
      copy(*plan.area, idle_, plan.idle());
      if (plan.marking) copy(*plan.area, marking_, *plan.marking);
      for (const RegionId region : plan.area->regions) {
        function_[region].version = plan.original.version;
        function_[region].frequency *= plan.original.share;
      }
      for (const Edge entry : plan.area->entries) testOn(entry, plan);
      for (const NodeId guard : plan.area->guards) {
        keepOffsetLocal(guard);
        keepOffsetLocal(idle_.valueOf(guard));
        if (plan.marking) keepOffsetLocal(marking_.valueOf(guard));
      }
    }
    repair_.run();
    for (const Plan& plan : plans) {
      for (const NodeId guard : plan.area->guards) {
        const StateMask mask = guards_.maskOf(guard);
        settle(idle_.valueOf(guard), mask, plan.idle());
        if (plan.marking) settle(marking_.valueOf(guard), mask, *plan.marking);
        settle(guard, mask, plan.original);
      }
    }
  }

 private:
  void copy(const Area& area, Cloner& cloner, const Knowledge& knowledge) {
    for (const RegionId region : area.regions) {
      const RegionId copy = cloner.addCopy(region, knowledge.share);
      function_[copy].version = knowledge.version;
      builder_.appendTo(copy);
      cloner.copyNodes(region);
      cloner.copyTerminator(region);
      repair_.addCopy(cloner, region);
    }
    for (const RegionId region : area.regions) {
      for (uint32_t i = 0; i < function_[region].successors.size(); ++i) {
        const RegionId next = function_[region].successors[i].region;
        const RegionId target = cloner.copyOf(next) == RegionId::None ? next : cloner.copyOf(next);
        function_.addEdge(cloner.copyOf(region), target, cloner.argumentsOf(region, i));
      }
    }
  }

  // Otherwise the idle version would have to compute it, to hand it over at each safepoint.
  void keepOffsetLocal(NodeId guard) {
    const uint32_t firstNode = function_.nodeCount();
    unshareOffset(function_, guard);
    repair_.placeNewNodes(firstNode, function_[guard].control);
  }

  void testOn(Edge entry, const Plan& plan) {
    const RegionId original = function_[entry.region].successors[entry.index].region;
    const auto arguments = function_.edgeArguments(entry.region, entry.index);
    const float frequency = function_.edgeFrequency(entry.region, entry.index);
    const RegionId test = function_.addRegion(function_[original].name, frequency);
    function_.redirectEdge(entry.region, entry.index, test);
    builder_.setLine(function_[function_[original].first].line);
    builder_.appendTo(test);
    builder_.branch(builder_.stateTest(plan.area->mask), kActiveProbability);
    if (plan.marking) {
      const RegionId choice =
          function_.addRegion(NameId::None, frequency * float{kActiveProbability});
      function_[choice].version = Version::Active;
      function_.addEdge(test, choice);
      builder_.appendTo(choice);
      builder_.branch(builder_.stateTest(plan.original.someOf), kForwardingProbability);
      function_.addEdge(choice, original, arguments);
      function_.addEdge(choice, marking_.copyOf(original), arguments);
    } else {
      function_.addEdge(test, original, arguments);
    }
    function_.addEdge(test, idle_.copyOf(original), arguments);
  }

  void settle(NodeId guard, StateMask mask, const Knowledge& knowledge) {
    const bool never = (mask & ~knowledge.clear) == 0;
    const bool always = knowledge.someOf != 0 && (knowledge.someOf & ~mask) == 0;
    if (!never && !always) return;
    if (function_[guard].op == Op::GcState) {
      function_.replace(guard, builder_.constant(Type::I32, never ? 0 : mask));
    } else if (never) {
      const bool hasResult = function_[guard].type != Type::Void;
      replaceSite(function_, guard, hasResult ? function_.inputs(guard)[0] : NodeId::None);
    } else {
      function_[guard].variant = static_cast<uint8_t>(Guard::None);
    }
  }

  Function& function_;
  const Guards& guards_;
  Builder builder_;
  Cloner idle_;
  Cloner marking_;
  SsaRepair repair_;
};

}  // namespace

void coalesce(const Module& module, Function& function, Remarks* remarks) {
  const Guards guards(module, function);
  if (guards.count() == 0) return;
  ensureFrequencies(function);
  isolateGuardRuns(module, function, guards);
  const Cfg cfg(function);
  explainKept(function, guards, cfg.order(), "a shared test would run about as often as its own",
              remarks);
  if (std::vector<Area> areas = findProfitableAreas(module, function, cfg, guards);
      !areas.empty()) {
    unshareConditions(function);
    const Schedule schedule(function, cfg);
    if (const auto crowded = removeCrowded(function, cfg, schedule, areas); !crowded.empty()) {
      explainKept(function, guards, crowded, "too many values would cross between versions",
                  remarks);
      areas = findProfitableAreas(module, function, cfg, guards, crowded);
      removeCrowded(function, cfg, schedule, areas);
    }
    std::vector<Plan> plans;
    for (const Area& area : areas) {
      if (const std::optional<Plan> plan = planVersions(module.model(), schedule, area)) {
        plans.push_back(*plan);
        if (remarks != nullptr) explainVersioning(module, function, area, *remarks);
      } else {
        explainKept(function, guards, area.regions, "too much code would be copied", remarks);
      }
    }
    reserveFor(plans, schedule, guards, function);
    Versioner(function, schedule, guards).run(plans);
    removeRedundantPhis(function);
  }
  if (!guards.hasBranches()) return mergeStraightLines(function);
  // Settled flags leave constant branches. Once those are gone, more checks dominate each other.
  simplify(module, function);
  simplify(module, function);
}

}  // namespace weir
