#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <llvm/ADT/DenseMap.h>

#include "ir/graph/gc_model.h"

namespace weir {

/// What became of one barrier, or where a coalesced region starts or ends.
struct Remark {
  enum class Kind : uint8_t { Elided, Merged, Kept, Test, End };
  static constexpr std::array<std::string_view, 5> kKindNames = {"elided", "merged", "kept", "test",
                                                                 "end"};

  Kind kind;
  std::string function;
  uint32_t line;
  std::string barrier{};  // Empty for a test or an end.
  std::string reason{};
  uint32_t test = 0;  // Tests are numbered from 1, over the whole module.
  StateMask mask = 0;
};

struct BarrierTotals {
  uint64_t inserted = 0;
  uint64_t elided = 0;
  uint64_t merged = 0;
  uint64_t tests = 0;  // Those that the merged barriers share.

  uint64_t kept() const { return inserted - elided - merged; }
};

/// Hears from the passes what they do to barriers.
class Remarks {
 public:
  enum class Detail : bool { Totals, Entries };
  explicit Remarks(Detail detail) : detail_(detail) {}

  const BarrierTotals& totals() const { return totals_; }
  /// In the order in which they arose.
  const std::vector<Remark>& entries() const { return entries_; }
  bool wantsEntries() const { return detail_ == Detail::Entries; }

  /// For a function that has just got its barriers. Each counts as kept until a pass says
  /// otherwise.
  void noteBarriers(const GcModel& model, const Function& function);
  /// For the last moment at which the function has barriers: finds those that went as dead code.
  void noteSurvivors(const Function& function);

  void elided(const Function& function, NodeId barrier, std::string_view rule);
  void kept(const Function& function, NodeId barrier, std::string_view reason);
  /// Gives the number of the new test.
  uint32_t addTest(const Function& function, uint32_t line, StateMask mask);
  void merged(const Function& function, NodeId barrier, uint32_t test);
  void ended(const Function& function, uint32_t line, uint32_t test, std::string cause);

 private:
  struct Tracked {
    bool isSettled = false;
    uint32_t entry = 0;
  };
  using Barriers = llvm::DenseMap<NodeId, Tracked>;

  /// Null for a node that is no barrier of the source, or whose fate is known.
  Tracked* findOpen(const Function& function, NodeId barrier);
  Remark* settle(const Function& function, NodeId barrier, uint64_t& total);

  Detail detail_;
  BarrierTotals totals_;
  std::vector<Remark> entries_;
  llvm::DenseMap<const Function*, Barriers> barriers_;
};

}  // namespace weir
