#include "backend/block_layout.h"

#include <algorithm>

#include <llvm/ADT/STLExtras.h>

#include "backend/block_order.h"

namespace weir::backend {
namespace {

// Code behind a cold edge still counts as hot if it runs this many times per call.
constexpr float kHotFrequency = 4;

class Layout {
 public:
  Layout(const Function& function, MachineFunction& machine)
      : function_(function),
        machine_(machine),
        order_(orderHotFirst(function)),
        places_(function.regionCount()) {}

  std::vector<uint32_t> run(const Cfg& cfg) {
    machine_.blocks.resize(order_.size());
    machine_.predecessors.reserve(order_.size() * 2);
    machine_.successors.reserve(order_.size() * 2);
    phiInputs_.reserve(order_.size() * 2);
    for (uint32_t index = 0; index < order_.size(); ++index)
      places_[order_[index].region].block = index;
    for (uint32_t index = 0; index < order_.size(); ++index) {
      const Region& region = function_[order_[index].region];
      Block& block = machine_.blocks[index];
      block.region = order_[index].region;
      block.rank = cfg.rank(block.region) - 1;
      block.frequency = region.frequency;
      block.isCold = order_[index].group != 0 &&
                     (region.frequency < kHotFrequency || isCollecting(region.version));
      addSuccessors(block);
    }
    for (uint32_t index = 0; index < order_.size(); ++index) addPredecessors(index);
    return std::move(phiInputs_);
  }

 private:
  struct Place {
    uint32_t block = 0;
    uint32_t edgesUpToLatest = 0;  // One past the last edge so far that leads here.
  };

  void addSuccessors(Block& block) {
    const Region& region = function_[block.region];
    const bool isTable = function_[region.last].op == Op::JumpTable;
    block.successors.first = static_cast<uint32_t>(machine_.successors.size());
    block.table.first = static_cast<uint32_t>(machine_.tableEdges.size());
    for (uint32_t i = 0; i < region.successors.size(); ++i) {
      const Edge target = region.successors[i];
      uint32_t& end = places_[target.region].edgesUpToLatest;
      if (!isTable || end <= block.successors.first ||
          !passesTheSame(target, phiInputs_[end - 1])) {
        machine_.successors.push_back({places_[target.region].block});
        phiInputs_.push_back(target.index);
        end = static_cast<uint32_t>(machine_.successors.size());
      }
      machine_.successors[end - 1].frequency += function_.edgeFrequency(block.region, i);
      if (isTable) machine_.tableEdges.push_back(end - 1);
    }
    block.successors.end = static_cast<uint32_t>(machine_.successors.size());
    block.table.end = static_cast<uint32_t>(machine_.tableEdges.size());
  }

  bool passesTheSame(Edge target, uint32_t otherInput) const {
    return llvm::all_of(function_[target.region].phis, [&](NodeId phi) {
      return function_.inputs(phi)[target.index] == function_.inputs(phi)[otherInput];
    });
  }

  void addPredecessors(uint32_t index) {
    Block& block = machine_.blocks[index];
    const llvm::ArrayRef<Edge> origins = function_[block.region].predecessors;
    block.predecessors.first = static_cast<uint32_t>(machine_.predecessors.size());
    for (uint32_t input = 0; input < origins.size(); ++input) {
      const uint32_t source = places_[origins[input].region].block;
      const Block& from = machine_.blocks[source];
      const uint32_t edge = from.table.size() == 0
                                ? from.successors.first + origins[input].index
                                : machine_.tableEdges[from.table.first + origins[input].index];
      if (phiInputs_[edge] != input) continue;
      machine_.predecessors.push_back({source, edge});
      if (source >= index && order_[source].group == order_[index].group) {
        block.loopEnd = std::max(block.loopEnd, source + 1);
      }
    }
    block.predecessors.end = static_cast<uint32_t>(machine_.predecessors.size());
  }

  const Function& function_;
  MachineFunction& machine_;
  std::vector<PlacedRegion> order_;
  IdVector<RegionId, Place> places_;
  std::vector<uint32_t> phiInputs_;
};

}  // namespace

std::vector<uint32_t> layOutBlocks(const Function& function, const Cfg& cfg,
                                   MachineFunction& machine) {
  return Layout(function, machine).run(cfg);
}

}  // namespace weir::backend
