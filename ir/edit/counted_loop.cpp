#include "ir/edit/counted_loop.h"

namespace weir {

void insertCountedLoop(Builder& builder, NodeId site, NodeId from, NodeId to, int64_t step,
                       llvm::function_ref<void(NodeId)> body) {
  constexpr float kTrips = 8;
  Function& function = builder.function();
  builder.insertBefore(site);
  const RegionId before = builder.region();
  const RegionId after = function.splitBefore(site);
  const RegionId loop = function.addRegionLike(before);
  function[loop].frequency *= kTrips;
  const NodeId counter = function.addPhi(loop, function[from].type);
  const auto continueIfBelow = [&](NodeId value) {
    builder.branch(builder.compare(Condition::Ult, value, to), 1 - (1 / kTrips));
    function.addEdge(builder.region(), loop, value);
    function.addEdge(builder.region(), after);
  };

  builder.appendTo(before);
  continueIfBelow(from);
  builder.appendTo(loop);
  body(counter);
  continueIfBelow(builder.binary(Op::Add, counter, step));
  builder.insertBefore(site);
}

}  // namespace weir
