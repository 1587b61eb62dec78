// A fill or a copy runs no barrier for single slots, and the optimizer turns loops into fills and
// copies. So each such barrier needs a twin at the matching range site, and a range barrier alone
// would run or not at the optimizer's whim.
#include "ir/model/range_twins.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>

#include "ir/graph/builder.h"
#include "ir/model/model_error.h"
#include "ir/model/sites.h"
#include "ir/name_table.h"

namespace weir::model {
namespace {

std::string twinName(const Barrier& slot) { return slot.name + "_range"; }

bool areTwins(const Barrier& slot, const Barrier& range) {
  return rangeSiteOf(slot.site) == range.site &&
         (range.kind == slot.kind || range.name == twinName(slot));
}

/// What the twin does for the slot at `offset`.
void buildStep(Builder& builder, const Barrier& slot, NodeId object, NodeId offset) {
  const auto call = [&](Type result, llvm::ArrayRef<NodeId> arguments) {
    return builder.emit({.op = Op::Call, .type = result, .immediate = indexOf(slot.body)},
                        arguments);
  };
  if (slot.site == BarrierSite::BeforeRefStore) {
    call(Type::Void, {object, offset});
    return;
  }
  const NodeId held = builder.emit(
      {.op = Op::LoadRaw, .type = Type::Narrow, .storage = Type::Narrow}, {object, offset});
  const NodeId value = builder.unary(Op::Decode, Type::Ref, held);
  if (slot.site == BarrierSite::AfterRefStore) {
    call(Type::Void, {object, offset, value});
    return;
  }
  // The copy moves bits, so the source must hold the filtered reference. If another thread has
  // stored to the slot meanwhile, what it stored has been through its own barriers.
  const NodeId filtered = slot.site == BarrierSite::StoredRef
                              ? call(Type::Ref, value)
                              : call(Type::Ref, {value, object, offset});
  Function& function = builder.function();
  const RegionId heal = function.addRegion(function.addName(twinName(slot) + ".heal"));
  const RegionId next = function.addRegion();
  builder.branch(builder.emit({.op = Op::Same, .type = Type::Bool}, {filtered, value}), next, heal);
  builder.appendTo(heal);
  builder.emit({.op = Op::CasRaw, .type = Type::Bool, .storage = Type::Narrow},
               {object, held, builder.unary(Op::Encode, Type::Narrow, filtered), offset});
  builder.jump(next);
  builder.appendTo(next);
}

Function buildLoop(const GcModel& model, const Barrier& slot) {
  const std::string name = twinName(slot);
  Function function(name, {Type::Ref, Type::I64, Type::I64}, Type::Void);
  function[Function::kEntry].name = function.addName(name + ".mid");
  const RegionId header = function.addRegion(function.addName(name + ".loop"));
  const RegionId step = function.addRegion();
  const RegionId done = function.addRegion();
  const NodeId offset = function.addPhi(header, Type::I64);
  const NodeId start = function.parameter(1);
  const unsigned shift = model.refs.sizeShift();

  Builder builder(function);
  const NodeId end =
      builder.binary(Op::Add, start, builder.binary(Op::Shl, function.parameter(2), shift));
  builder.jump(header, start);
  builder.appendTo(header);
  builder.branch(builder.compare(Condition::Lt, offset, end), step, done);
  builder.appendTo(step);
  buildStep(builder, slot, function.parameter(0), offset);
  builder.jump(header, builder.binary(Op::Add, offset, int64_t{1} << shift));
  builder.appendTo(done);
  builder.emit({.op = Op::Return});
  return function;
}

void checkTwins(const Barrier& slot, const Barrier& range) {
  if (range.mask == 0 || (slot.mask != 0 && (slot.mask & ~range.mask) == 0)) return;
  throw Error{partName("barrier", range.name),
              fmt::format("its mask must let it run whenever its twin '{}' would", slot.name)};
}

}  // namespace

void completeRangeTwins(GcModel& model) {
  std::vector<Barrier> made;
  for (const Barrier& barrier : model.barriers) {
    if (isRangeSite(barrier.site) && llvm::none_of(model.barriers, [&](const Barrier& slot) {
          return areTwins(slot, barrier);
        })) {
      throw Error{partName("barrier", barrier.name),
                  "it is the twin of no barrier on single slots; give it the kind of one, or that "
                  "one's name followed by '_range'"};
    }
    const std::optional<BarrierSite> site = rangeSiteOf(barrier.site);
    if (!site) continue;
    const auto twin = llvm::find_if(model.barriers,
                                    [&](const Barrier& range) { return areTwins(barrier, range); });
    if (twin != model.barriers.end()) {
      checkTwins(barrier, *twin);
      continue;
    }
    const std::string name = twinName(barrier);
    if (model.bodies.findFunction(name)) {
      throw Error{
          partName("barrier", barrier.name),
          fmt::format("@{} must be declared as a barrier at site '{}', or have another name", name,
                      nameIn(kSiteNames, *site))};
    }
    // For a stored value, the rule is about that value and not about the source of the copy.
    const bool onFreshObject =
        barrier.elisions.onFreshObject && *site != BarrierSite::BeforeRangeLoad;
    made.push_back({name,
                    barrier.kind,
                    *site,
                    barrier.mask,
                    model.bodies.addFunction(buildLoop(model, barrier)),
                    {.onFreshObject = onFreshObject}});
  }
  llvm::append_range(model.barriers, made);
}

}  // namespace weir::model
