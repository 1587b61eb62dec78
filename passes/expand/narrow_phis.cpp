// phi(decode a, decode b) => decode(phi(a, b))
//
// Phis that feed each other change together, if the decodes and encodes that this removes run more
// often than those it adds. Addresses, null tests and stores take a narrow reference as it is.
#include "passes/expand/narrow_phis.h"

#include <llvm/ADT/IntEqClasses.h>

namespace weir {
namespace {

class Narrower {
 public:
  explicit Narrower(Builder& builder)
      : builder_(builder), function_(builder.function()), webs_(function_.nodeCount()) {}

  void run() {
    std::vector<NodeId> phis;
    for (const NodeId id : function_.nodeIds()) {
      if (!isWidePhi(id)) continue;
      phis.push_back(id);
      for (const NodeId input : function_.inputs(id)) {
        if (isWidePhi(input)) webs_.join(indexOf(id), indexOf(input));
      }
    }
    if (phis.empty()) return;
    webs_.compress();
    gains_.resize(webs_.getNumClasses());
    for (const NodeId id : function_.nodeIds()) weigh(id);
    std::erase_if(phis, [this](NodeId phi) { return gainOf(phi) <= 0; });
    narrow(phis);
  }

 private:
  bool isWidePhi(NodeId id) const {
    return function_[id].op == Op::Phi && function_[id].type == Type::Ref;
  }
  float& gainOf(NodeId phi) { return gains_[webs_[indexOf(phi)]]; }

  void weigh(NodeId id) {
    const Node& node = function_[id];
    const llvm::ArrayRef<NodeId> inputs = function_.inputs(id);
    if (isWidePhi(id)) {
      for (size_t i = 0; i < inputs.size(); ++i) {
        const Op source = function_[inputs[i]].op;
        if (source == Op::Phi || source == Op::Const) continue;
        const Edge edge = function_[node.control].predecessors[i];
        gainOf(id) += function_.edgeFrequency(edge.region, edge.index) *
                      (source == Op::Decode ? 1.0F : -1.0F);
      }
      return;
    }
    if (node.op == Op::Forward || node.op == Op::Encode || node.op == Op::CheckNull ||
        node.op == Op::Cmp)
      return;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const bool isEncoded = function_[inputs[i]].op == Op::Encode;
      const NodeId phi = isEncoded ? function_[inputs[i]].in[0] : inputs[i];
      if (!isWidePhi(phi) || (i == 0 && isRawAccess(node.op) && !node.hasRawIndex())) continue;
      const RegionId region = isPinned(node.op) ? node.control : function_[phi].control;
      gainOf(phi) += function_[region].frequency * (isEncoded ? 1.0F : -1.0F);
    }
  }

  void narrow(std::vector<NodeId>& phis) {
    // The node of the phi becomes its decode, so its users need no change.
    for (NodeId& phi : phis) {
      Node moved = function_[phi];
      moved.type = Type::Narrow;
      const NodeId narrow = function_.addNode(moved);
      *llvm::find(function_[moved.control].phis, phi) = narrow;
      function_[std::exchange(phi, narrow)] = {
          .op = Op::Decode, .type = Type::Ref, .inputCount = 1, .in = {narrow}};
    }
    for (const NodeId phi : phis) {
      for (size_t i = 0; i < function_[phi].inputCount; ++i) {
        const NodeId encoded = builder_.unary(Op::Encode, Type::Narrow, function_.inputs(phi)[i]);
        function_.inputs(phi)[i] = encoded;
      }
    }
  }

  Builder& builder_;
  Function& function_;
  llvm::IntEqClasses webs_;
  std::vector<float> gains_;
};

}  // namespace

void narrowPhis(Builder& builder) { Narrower(builder).run(); }

}  // namespace weir
