// Symbolic execution. Each register and slot holds a set of values that it is known to equal: a
// move copies the set, a phi joins the sets that hold its argument, and a merge intersects. A
// safepoint wipes every reference that its roots do not list, as a collection would. Sets only
// shrink from one round to the next, so a failure at any time is a failure at the fixed point.
#include "passes/regalloc/checker.h"

#include <optional>
#include <set>
#include <string>

#include <fmt/core.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

#include "passes/regalloc/liveness.h"

namespace weir::regalloc {
namespace {

class Checker {
 public:
  Checker(const MachineFunction& function, const RegisterFacts& registers,
          const Allocation& allocation)
      : function_(function),
        registers_(registers),
        allocation_(allocation),
        entries_(function.blocks.size()) {}

  std::string run() {
    for (const backend::SafepointRoots& point : allocation_.safepoints) {
      roots_[point.instruction] = point.roots;
    }
    entries_[0].emplace(backend::kRegisterCount + allocation_.slotCount);
    pending_.insert({0, 0});
    while (!pending_.empty() && problem_.empty()) {
      const uint32_t block = pending_.extract(pending_.begin()).value().second;
      if (const std::optional<State>& entry = entries_[block]) runBlock(block, *entry);
    }
    return problem_;
  }

 private:
  using Contents = llvm::SmallVector<ValueId, 2>;
  using State = std::vector<Contents>;

  void fail(std::string_view message, ValueId value) {
    if (!problem_.empty()) return;
    problem_ = fmt::format("instruction {} (line {}): v{} {}", position_,
                           function_.instructions[position_].line, indexOf(value), message);
  }

  bool isConstant(Location location) const {
    return !location.isRegister() && function_.values[location.home].isConstant();
  }

  size_t placeOf(Location location) {
    if (location.isRegister()) return indexOf(location.reg);
    if (!allocation_.slots.covers(location.home) ||
        allocation_.slots[location.home] >= allocation_.slotCount) {
      fail("has no slot", location.home);
      return 0;
    }
    return backend::kRegisterCount + allocation_.slots[location.home];
  }

  void write(State& state, Location to, Contents contents) {
    if ((registers_.calleeSaved - allocation_.usedCalleeSaved).contains(to.reg)) {
      fail("overwrites a register that is not saved",
           contents.empty() ? ValueId::None : contents[0]);
    }
    state[placeOf(to)] = std::move(contents);
  }

  void runMoves(State& state, llvm::ArrayRef<Move> moves) {
    for (const Move& move : moves) {
      write(state, move.to,
            isConstant(move.from) ? Contents{move.from.home} : state[placeOf(move.from)]);
    }
  }

  void runBlock(uint32_t index, State state) {
    const Block& block = function_.blocks[index];
    for (position_ = block.instructions.first; position_ < block.instructions.end; ++position_) {
      runMoves(state, allocation_.movesBefore(position_));
      runInstruction(state, function_.instructions[position_]);
    }
    --position_;
    for (const uint32_t edge : block.successors.indices()) {
      State next = state;
      runMoves(next, allocation_.movesOnEdge(edge));
      bindPhis(next, function_.successors[edge]);
      mergeInto(function_.successors[edge].block, std::move(next));
    }
  }

  void runInstruction(State& state, const Instruction& instruction) {
    const llvm::ArrayRef<Operand> operands = function_.operandsOf(instruction);
    RegisterSet reserved;  // What no result may share.
    for (const Operand& operand : operands) {
      if (!operand.isUse()) continue;
      checkUse(state, operand);
      if (operand.role == Role::LateUse && operand.reg != Register::None) reserved.add(operand.reg);
    }
    if (instruction.isCall) {
      for (const Register reg : RegisterSet(UINT64_MAX) - registers_.calleeSaved)
        state[indexOf(reg)].clear();
    }
    if (instruction.isSafepoint) collectGarbage(state);
    for (const Operand& operand : operands) {
      if (operand.role != Role::Def && operand.role != Role::Temporary) continue;
      if (operand.reg == Register::None || reserved.contains(operand.reg)) {
        return fail("has no register of its own", operand.value);
      }
      reserved.add(operand.reg);
      if (operand.role == Role::Def || !operand.isFixed) checkClass(operand);
      write(state, Location::in(operand.reg),
            operand.role == Role::Def ? Contents{operand.value} : Contents{});
    }
  }

  void checkClass(const Operand& operand) {
    if (classOf(operand.reg) != function_.values[operand.value].registerClass()) {
      fail("is in a register of the wrong class", operand.value);
    }
  }

  void checkUse(const State& state, const Operand& operand) {
    const bool inSlot = operand.reg == Register::None;
    if (inSlot && !operand.mayBeInSlot) return fail("needs a register", operand.value);
    if (!inSlot) checkClass(operand);
    const Location location = inSlot ? Location::homeOf(operand.value) : Location::in(operand.reg);
    if (!llvm::is_contained(state[placeOf(location)], operand.value)) {
      fail("is not where its use expects it", operand.value);
    }
  }

  void collectGarbage(State& state) {
    std::vector<bool> isRoot(state.size());
    const auto list = [&](Location location, ValueId value) {
      const size_t place = placeOf(location);
      if (isRoot[place] || !llvm::is_contained(state[place], value)) {
        fail("is not where the stack map says", value);
      }
      isRoot[place] = true;
    };
    for (const backend::Root& root : roots_.lookup(position_).of(allocation_.roots)) {
      if (root.reg != Register::None) list(Location::in(root.reg), root.value);
      if (root.isInSlot) list(Location::homeOf(root.value), root.value);
    }
    for (size_t place = 0; place < state.size(); ++place) {
      if (isRoot[place]) continue;
      llvm::erase_if(state[place], [this](ValueId id) {
        return function_.values[id].isReference() && !function_.values[id].isConstant();
      });
    }
  }

  void bindPhis(State& state, const backend::Successor& edge) {
    const llvm::ArrayRef<ValueId> phis = function_.blocks[edge.block].phis.of(function_.phis);
    if (phis.empty()) return;
    llvm::SmallDenseMap<uint32_t, Contents, 16> fed;
    llvm::DenseMap<uint32_t, bool> isPhi;
    for (size_t i = 0; i < phis.size(); ++i) {
      fed[indexOf(function_.operands[edge.firstArgument + i].value)].push_back(phis[i]);
      isPhi[indexOf(phis[i])] = true;
    }
    for (Contents& contents : state) {
      Contents next;
      for (const ValueId value : contents) {
        if (!isPhi.contains(indexOf(value))) next.push_back(value);
        if (const auto found = fed.find(indexOf(value)); found != fed.end())
          next.append(found->second);
      }
      contents = std::move(next);
    }
  }

  void mergeInto(uint32_t block, State incoming) {
    std::optional<State>& entry = entries_[block];
    bool changed = !entry.has_value();
    if (!entry) {
      entry = std::move(incoming);
    } else {
      for (size_t place = 0; place < incoming.size(); ++place) {
        Contents& known = (*entry)[place];
        const size_t before = known.size();
        llvm::erase_if(known, [&](ValueId id) { return !llvm::is_contained(incoming[place], id); });
        changed |= known.size() != before;
      }
    }
    if (changed) pending_.insert({function_.blocks[block].rank, block});
  }

  const MachineFunction& function_;
  const RegisterFacts& registers_;
  const Allocation& allocation_;
  std::vector<std::optional<State>> entries_;
  std::set<std::pair<uint32_t, uint32_t>> pending_;  // Rank and block.
  llvm::DenseMap<uint32_t, Span> roots_;
  uint32_t position_ = 0;
  std::string problem_;
};

}  // namespace

absl::Status checkAllocation(const MachineFunction& function, const RegisterFacts& registers,
                             const Allocation& allocation) {
  // The checker keeps the contents of every register and slot for each block.
  constexpr size_t kMostContents = size_t{1} << 25;
  if (function.blocks.size() * (backend::kRegisterCount + allocation.slotCount) > kMostContents) {
    return absl::ResourceExhaustedError(fmt::format(
        "is too large to verify: its {} blocks times its {} registers and slots may come to {}",
        function.blocks.size(), backend::kRegisterCount + allocation.slotCount, kMostContents));
  }
  const std::string problem = Checker(function, registers, allocation).run();
  return problem.empty() ? absl::OkStatus() : absl::InternalError(problem);
}

}  // namespace weir::regalloc
