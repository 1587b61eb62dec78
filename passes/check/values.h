#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "ir/analysis/cfg.h"

namespace weir::check {

/// A value as a sum of multiples of nodes, modulo 2^32, so that an offset can be matched with its
/// index however either was folded. A value that is not an integer is one node, or zero for null.
struct Term {
  std::vector<std::pair<NodeId, uint32_t>> parts;
  uint32_t constant = 0;
  bool isLost = false;  // It has no name at this point, and equals nothing.

  static Term lost() { return {.isLost = true}; }
  bool isZero() const { return !isLost && parts.empty() && constant == 0; }
  /// The node of a value that is not an integer, or None.
  NodeId node() const { return parts.size() == 1 ? parts[0].first : NodeId::None; }
  auto operator<=>(const Term&) const = default;
};

/// What names the place where a barrier acts, such as an object, an offset and a count.
using Operands = std::array<Term, 3>;

/// Follows values backwards through the graph, and so through the phis that versioning adds.
class Values {
 public:
  /// A pinned node or a pure one that takes a value, or a phi with the position of that input.
  struct Use {
    NodeId user;
    uint32_t input;
  };

  Values(const Function& function, const Cfg& cfg);

  /// Leaves out pure nodes that nothing needs.
  llvm::ArrayRef<Use> usesOf(NodeId id) const { return uses_[id]; }

  /// id * scale + constant
  Term termOf(NodeId id, uint32_t scale = 1, uint32_t constant = 0) const;
  /// Looks through barriers, to the reference that names the object in the source.
  Term identityOf(const Term& term) const { return expand(term, true); }

  /// Renames a term for the point just before `pinned`. A barrier's result becomes its operand.
  void moveAbove(NodeId pinned, Term& term) const;
  /// Renames a term from the start of a region to the end of one of its predecessors.
  void moveAcross(RegionId region, size_t predecessor, Term& term) const;

  /// Whether the operands are the same objects and numbers, at any point where all are defined.
  bool areEqual(const Operands& a, const Operands& b);
  /// Whether `value` may refer to `object`, on a path where that is new and has not yet escaped.
  bool mayBeNewObject(NodeId value, NodeId object);

 private:
  struct Facts {
    /// The position of the last pinned node or region start that the value depends on.
    uint32_t birth = 0;
    /// Above that of each input, unless the node is a phi. 0 until the node is numbered.
    uint32_t rank = 0;
  };

  void noteUse(NodeId user, uint32_t input);
  Term expand(const Term& term, bool throughBarriers) const;
  bool isAlwaysZero(const Term& term);
  NodeId objectBehind(NodeId id) const;

  const Function& function_;
  const Cfg& cfg_;
  IdVector<NodeId, Facts> facts_;
  IdVector<NodeId, llvm::SmallVector<Use, 2>> uses_;
  IdVector<RegionId, uint32_t> starts_;
  uint32_t lastRank_ = 0;
  std::set<Term> knownZero_;
  std::set<std::pair<NodeId, NodeId>> knownApart_;
};

}  // namespace weir::check
