#include "weir/scheduled_function.h"

#include "ir/analysis/frequencies.h"
#include "ir/analysis/schedule.h"
#include "ir/graph/multiway.h"
#include "jit/api/state.h"

namespace weir::jit {
namespace {

class Exporter {
 public:
  Exporter(const weir::Module& module, weir::Function function)
      : module_(module),
        function_(std::move(function)),
        cfg_(function_),
        indexes_(function_.nodeCount(), kUnseen) {}

  ScheduledFunction run() {
    ensureFrequencies(function_, cfg_);
    const Schedule schedule(function_, cfg_);
    result_ = {function_.name(), static_cast<Stage>(function_.stage), function_.resultType()};
    for (const RegionId region : cfg_.order()) {
      ScheduledBlock block{.frequency = function_[region].frequency};
      for (const NodeId phi : function_[region].phis) block.parameters.push_back(add(phi, {}));
      for (const NodeId id : schedule.nodesIn(region)) {
        block.nodes.push_back(add(id, operandsOf(id)));
      }
      uint32_t successor = 0;
      for (const Edge edge : function_[region].successors) {
        block.edges.push_back({cfg_.rank(edge.region) - 1,
                               function_.edgeProbability(region, successor),
                               indexesOf(function_.edgeArguments(region, successor))});
        ++successor;
      }
      result_.blocks.push_back(std::move(block));
    }
    std::vector<uint32_t>& entry = result_.blocks.front().nodes;
    entry.insert(entry.begin(), ubiquitous_.begin(), ubiquitous_.end());
    return std::move(result_);
  }

 private:
  static constexpr uint32_t kUnseen = UINT32_MAX;

  llvm::ArrayRef<NodeId> operandsOf(NodeId id) const {
    const size_t probabilities =
        isMultiway(function_[id].op) ? Multiway(function_, id).probabilities.size() : 0;
    return function_.inputs(id).drop_back(probabilities);
  }

  // A definition comes before its uses in reverse postorder, so only ubiquitous values are unseen.
  std::vector<uint32_t> indexesOf(llvm::ArrayRef<NodeId> ids) {
    std::vector<uint32_t> indexes;
    for (const NodeId id : ids) {
      if (indexes_[id] == kUnseen) ubiquitous_.push_back(add(id, {}));
      indexes.push_back(indexes_[id]);
    }
    return indexes;
  }

  uint32_t add(NodeId id, llvm::ArrayRef<NodeId> operands) {
    const Node& node = function_[id];
    ScheduledNode exported{.op = node.op,
                           .type = node.type,
                           .storage = node.storage,
                           .isChecked = node.isChecked(),
                           .isUnzeroed = node.isUnzeroed(),
                           .maySafepoint = module_.model().maySafepoint(node),
                           .catches = node.catches(),
                           .callsHost = node.callsHost(),
                           .line = node.line,
                           .inputs = indexesOf(operands)};
    describeSubject(node, exported);
    result_.nodes.push_back(std::move(exported));
    return indexes_[id] = static_cast<uint32_t>(result_.nodes.size() - 1);
  }

  void describeSubject(const Node& node, ScheduledNode& exported) const {
    switch (infoOf(node.op).subject) {
      case Subject::Struct:
        exported.name = module_[node.structId()].name;
        exported.immediate = static_cast<int64_t>(module_[node.structId()].tag);
        break;
      case Subject::Field:
        exported.name = module_[node.field()].name;
        exported.immediate = module_[node.field()].offset;
        break;
      case Subject::Callee: exported.name = module_[node.callee()].name(); break;
      case Subject::Symbol: exported.name = module_[node.symbol()].name; break;
      case Subject::Entry: exported.name = module_.model().entryOf(node).name; break;
      case Subject::Address:
        exported.indexShift = static_cast<uint8_t>(node.indexShift());
        [[fallthrough]];
      case Subject::Mask: exported.immediate = node.immediate; break;
      case Subject::None:
        if (node.op == Op::Const) exported.immediate = node.immediate;
        if (node.op == Op::Cmp) exported.condition = node.condition();
        if (node.op != Op::Barrier) break;
        exported.name = module_.model().barrierOf(node).name;
        if (node.guard() != Guard::None) exported.immediate = module_.model().barrierOf(node).mask;
    }
  }

  const weir::Module& module_;
  weir::Function function_;
  Cfg cfg_;
  IdVector<NodeId, uint32_t> indexes_;
  std::vector<uint32_t> ubiquitous_;
  ScheduledFunction result_;
};

}  // namespace

absl::StatusOr<ScheduledFunction> Module::schedule(Function function) const {
  if (absl::Status status = state_->checkComplete(); !status.ok()) return status;
  return reportingMisuse([&]() -> absl::StatusOr<ScheduledFunction> {
    return Exporter(state_->module, state_->module[state_->idOf(function)]).run();
  });
}

}  // namespace weir::jit
