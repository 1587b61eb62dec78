#include "jit/api/c/bridge.h"

using namespace weir::jit;
using namespace weir::jit::c;

namespace {

weir_indexes of(const std::vector<uint32_t>& indexes) { return {indexes.data(), indexes.size()}; }

/// The C view of a function, with all that it points to.
class ScheduledView : public weir_scheduled_function {
 public:
  explicit ScheduledView(ScheduledFunction source) : source_(std::move(source)) {
    for (const ScheduledNode& node : source_.nodes) {
      nodes_.push_back(
          {static_cast<weir_op>(node.op), static_cast<weir_type>(node.type),
           static_cast<weir_type>(node.storage), static_cast<weir_condition>(node.condition),
           node.indexShift, node.isChecked, node.isUnzeroed, node.maySafepoint, node.catches,
           node.callsHost, node.line, node.immediate, node.name.c_str(), of(node.inputs)});
    }
    for (const ScheduledBlock& block : source_.blocks) {
      std::vector<weir_scheduled_edge>& edges = edges_.emplace_back();
      for (const ScheduledEdge& edge : block.edges) {
        edges.push_back({edge.block, edge.probability, of(edge.arguments)});
      }
      blocks_.push_back(
          {block.frequency, of(block.parameters), of(block.nodes), edges.data(), edges.size()});
    }
    static_cast<weir_scheduled_function&>(*this) = {source_.name.c_str(),
                                                    static_cast<weir_stage>(source_.stage),
                                                    static_cast<weir_type>(source_.resultType),
                                                    nodes_.data(),
                                                    nodes_.size(),
                                                    blocks_.data(),
                                                    blocks_.size()};
  }

 private:
  ScheduledFunction source_;
  std::vector<weir_scheduled_node> nodes_;
  std::vector<weir_scheduled_block> blocks_;
  std::vector<std::vector<weir_scheduled_edge>> edges_;
};

}  // namespace

weir_error* weir_schedule(const weir_module* module, weir_function function,
                          weir_scheduled_function** scheduled) {
  return reporting([&] {
    weir_scheduled_function*& result = output(scheduled);
    result =
        new ScheduledView(valueOf(moduleOf(module).schedule(std::bit_cast<Function>(function))));
  });
}

void weir_scheduled_function_free(weir_scheduled_function* scheduled) {
  delete static_cast<ScheduledView*>(scheduled);
}
