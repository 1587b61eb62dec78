// The reference interpreter. It runs a graph at any stage, on the same memory, thread state and
// slow paths as compiled code, and shares no lowering with the passes: polls and barriers that a
// function does not have yet, it applies by itself. So it can judge them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include "interp/counts.h"
#include "interp/environment.h"
#include "interp/heap_monitor.h"
#include "interp/plan.h"

namespace weir::interp {

/// The frames of one thread. Values are held in the form of evaluate.h, a `narrow` in its heap
/// encoding.
class Interpreter {
 public:
  // A call past either limit traps with stack-overflow.
  static constexpr size_t kMostFrames = size_t{1} << 18;
  static constexpr size_t kMostValues = size_t{1} << 26;

  /// `thread` is what the thread register would hold.
  Interpreter(const ModulePlan& plan, Environment& environment, void* thread,
              HeapMonitor* monitor = nullptr);

  /// As CompiledModule::invoke. Fails where compiled code would go wrong silently: an operation
  /// marked unchecked needed its check, or the monitor refused a reference. A C function or a hook
  /// may call it again.
  absl::StatusOr<Outcome> call(FunctionId function, std::span<const uint64_t> arguments);

  /// Visits and updates each live reference, and the exception in flight. Any thread may call it
  /// while this one is at a safepoint. Gives the number of frames.
  size_t visitRoots(const RootVisitor& visitor);

  Counts counts() const;

 private:
  using Values = llvm::SmallVector<int64_t, 8>;

  struct Frame {
    const FunctionPlan* plan;
    size_t base;  // A node's value is at this index plus its id.
    RegionId region = RegionId::None;
    NodeId current = NodeId::None;  // None at the start of the region.
    const NodeId* next = nullptr;
  };

  /// A field, an element or raw memory, and what is done to it.
  struct Operation {
    Op op;
    Type storage;
    unsigned sizeShift;
    bool isObject;  // Whether `base` is a reference.
    int64_t base;
    int64_t offset;
    int64_t expected = 0;
    int64_t value = 0;
  };

  /// Values in the form in which the host sees them.
  struct Operands {
    llvm::SmallVector<Type, 8> types;
    llvm::SmallVector<uint64_t, 8> bits;
  };

  /// Thrown, like a Trap, to end a call.
  struct Fault {
    std::string message;
  };

  // Control flow and values: interpreter.cpp.
  int64_t run(const FunctionPlan& plan, llvm::ArrayRef<int64_t> arguments);
  int64_t resume(size_t depth);
  void pushFrame(const FunctionPlan& plan, llvm::ArrayRef<int64_t> arguments);
  void enter(RegionId region, bool mayRepeat);
  void countStep();
  void follow(uint32_t successor);
  uint32_t chooseEdge(NodeId id) const;
  int64_t execute(NodeId id, const Node& node);
  int64_t divide(const Node& node);
  void check(const Node& node);
  Values inputValues(NodeId id) const;
  static Values valuesFrom(llvm::ArrayRef<Type> types, std::span<const uint64_t> bits);
  [[noreturn]] void trap(TrapKind kind) const;
  [[noreturn]] void fault(std::string_view problem) const;
  void require(bool condition, const Node& node, TrapKind kind) const;
  const Frame& innermostProgramFrame() const;

  // Calls, exceptions and exits: calls.cpp.
  FrameAnchor& anchor() const;
  Operands operandsOf(llvm::ArrayRef<NodeId> nodes) const;
  void runHook(Operands& roots, llvm::function_ref<void()> hook);
  void throwIfAsked() const;
  void callFunction(NodeId id, const Node& node);
  void callExtern(NodeId id, const Node& node);
  void callIndirect(NodeId id, const Node& node);
  void callSymbol(const Node& node, SymbolId id, Operands& arguments);
  void callTarget(const Node& node, uint64_t target, const Operands& arguments, bool isLeaf);
  int64_t takeSideExit(NodeId id);
  [[noreturn]] void throwException(const Node& node) const;
  /// Unwinds to the nearest call above `depth` that catches, and says whether it goes on there.
  bool catchTrap(const Trap& trapped, size_t depth);

  // The collector's side: barriers.cpp.
  int64_t loadThreadByte(int32_t offset);
  bool testFlag(StateMask bit);
  bool passesGuard(Guard guard, StateMask mask);
  int64_t runBarrier(const Barrier& barrier, Guard guard, llvm::ArrayRef<int64_t> arguments);
  int64_t applyBarriers(BarrierSite site, Values arguments);
  int64_t compareReferences(const Node& node);
  int64_t callRuntime(NodeId id, const Node& node);
  void poll() {
    if (model_.poll) run(plan_.body(*model_.poll), {});
  }

  // Objects and raw memory: objects.cpp.
  int64_t allocate(const Node& node);
  uint64_t newTag(const Node& node) const;
  int64_t initialise(const Node& node, int64_t memory, int64_t length, uint64_t tag);
  int64_t sizeOf(const Node& node, int64_t length) const;
  uint64_t tagOf(int64_t object) const;
  bool isArray(int64_t object) const;
  bool isArrayTag(uint64_t tag, Type element) const;
  int64_t readTag(const Node& node);
  int64_t accessSymbol(const Node& node);
  int64_t lengthOf(const Node& node, int64_t array);
  int64_t accessObject(NodeId id, const Node& node);
  Operation rawOperation(NodeId id, const Node& node) const;
  int64_t performWithBarriers(Operation operation);
  int64_t perform(const Operation& operation);
  void consultMonitor(const Operation& operation);

  // Fills and copies: ranges.cpp.
  void writeElements(NodeId id, const Node& node);
  void requireRange(const Node& node, int64_t array, int64_t start, int64_t count);
  void fillRaw(NodeId id, const Node& node);
  void copyRaw(NodeId id, const Node& node);

  const FunctionPlan& running() const { return *frames_.back().plan; }
  int64_t valueOf(NodeId id) const {
    const Node& node = running().function[id];
    if (node.op == Op::Const) return node.immediate;
    if (node.op == Op::Thread) return std::bit_cast<int64_t>(thread_);
    return values_[frames_.back().base + indexOf(id)];
  }
  void define(NodeId id, int64_t value) { values_[frames_.back().base + indexOf(id)] = value; }

  const ModulePlan& plan_;
  const GcModel& model_;
  Environment& environment_;
  void* thread_;
  HeapMonitor* monitor_;
  std::vector<Frame> frames_;
  std::vector<int64_t> values_;
  std::vector<Operands*> handedOut_;  // To the hooks that are running.
  Counts counts_;                     // Without those by name, which the next two hold by number.
  std::vector<uint64_t> entryCalls_;
  std::vector<uint64_t> regionRuns_;
  uint64_t steps_ = 0;
};

}  // namespace weir::interp
