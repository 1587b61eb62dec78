#pragma once

#include <optional>

#include "backend/calling_convention.h"
#include "backend/cpu.h"
#include "backend/machine_function.h"
#include "backend/null_knowledge.h"
#include "ir/analysis/schedule.h"
#include "ir/graph/gc_model.h"

namespace weir::backend {

/// The part of instruction selection that all targets share: blocks, phis, calls and returns, the
/// choice of a target's hook for each node, and the patterns that more than one target matches.
///
/// Nodes are selected last to first, so a pure node or a load that its users have all folded in is
/// known to be unused by the time it is reached.
class Selector {
 public:
  Selector(const Module& module, const Function& function, const Cfg& cfg, const Schedule& schedule,
           const CallingConvention& convention, Register thread, Cpu cpu);
  Selector(const Selector&) = delete;
  Selector& operator=(const Selector&) = delete;
  virtual ~Selector() = default;

  MachineFunction run();

 protected:
  /// Adds operands to the instruction that was emitted last.
  class Emitted {
   public:
    explicit Emitted(Selector& selector) : selector_(selector) {}

    Instruction* operator->() const { return &selector_.machine_.instructions.back(); }
    Emitted add(Operand operand) const {
      selector_.machine_.operands.push_back(operand);
      ++(*this)->operandCount;
      return *this;
    }
    Emitted add(NodeId id, Role role, Register fixed = Register::None) const {
      return add({selector_.valueOf(id), role, fixed, fixed != Register::None});
    }
    Emitted def(NodeId id, Register fixed = Register::None) const {
      return add(id, Role::Def, fixed);
    }
    Emitted use(NodeId id, Register fixed = Register::None) const {
      return add(id, Role::Use, fixed);
    }
    Emitted lateUse(NodeId id) const { return add(id, Role::LateUse); }
    Emitted useOrSlot(NodeId id, Role role = Role::Use) const {
      return add({.value = selector_.valueOf(id), .role = role, .mayBeInSlot = true});
    }
    Emitted clobber(Register reg) const { return add({ValueId::None, Role::Temporary, reg, true}); }
    Emitted temporary() const { return add({ValueId::None, Role::Temporary}); }
    Emitted reserved(Register reg) const { return add({ValueId::None, Role::Reserved, reg, true}); }
    Emitted immediate(int64_t value) const {
      (*this)->hasImmediate = true;
      (*this)->immediate = value;
      return *this;
    }
    /// Makes the instruction act on the flags that the one before it sets.
    Emitted when(uint8_t condition) const {
      (*this)->condition = condition;
      (*this)->readsFlags = true;
      return *this;
    }

   private:
    Selector& selector_;
  };

  /// One of a target's opcodes.
  struct AnyOpcode {
    template <typename Opcode>
    AnyOpcode(Opcode opcode) : number(static_cast<uint8_t>(opcode)) {}  // NOLINT(*-explicit-*)
    uint8_t number;
  };

  /// The low `bits` bits of a value, extended to the width of the node that this describes.
  struct Extension {
    NodeId value;
    unsigned bits;
    bool isSigned;
  };

  // Each of these emits the instructions for one node.

  /// Any arithmetic or conversion that has no hook of its own.
  virtual void selectArithmetic(NodeId id) = 0;
  virtual void selectExtension(NodeId id, Extension extension) = 0;
  /// An encode or a decode.
  virtual void selectRecoding(NodeId id) = 0;
  virtual void selectLoad(NodeId id) = 0;
  virtual void selectStore(NodeId id) = 0;
  virtual void selectFill(NodeId id) = 0;
  virtual void selectCopy(NodeId id) = 0;
  virtual void selectCompareExchange(NodeId id) = 0;
  /// An exchange or an atomic update.
  virtual void selectUpdate(NodeId id) = 0;
  virtual void selectFence(Op op) = 0;
  /// A comparison whose result is wanted in a register.
  virtual void selectSet(NodeId id) = 0;
  virtual void selectSelect(NodeId id) = 0;
  virtual void selectCheck(NodeId id) = 0;
  /// Emits a comparison and the Branch on it.
  virtual void selectBranch(NodeId condition) = 0;
  virtual void selectTableJump(NodeId index) = 0;

  /// Whether an access should decode its base itself, in its addressing mode.
  virtual bool shouldFoldDecode(NodeId decode) = 0;

  template <typename Opcode>
  Emitted emit(Opcode opcode, Type type = Type::Void) {
    machine_.instructions.push_back(
        {.opcode = static_cast<uint8_t>(opcode),
         .type = type,
         .firstOperand = static_cast<uint32_t>(machine_.operands.size()),
         .line = line_});
    return Emitted(*this);
  }

  const GcModel& model() const { return module_.model(); }
  Cpu cpu() const { return cpu_; }
  const Node& node(NodeId id) const { return function_[id]; }
  llvm::ArrayRef<NodeId> inputs(NodeId id) const { return function_.inputs(id); }

  /// Skips the conversions that change no bit of a register.
  NodeId withoutNoOps(NodeId id) const;
  /// For an operand: bits that are used at once need no copy of the reference first.
  NodeId withoutAddressOf(NodeId id) const {
    return node(id).op == Op::AddressOf && canFold(id) ? node(id).in[0] : id;
  }
  ValueId valueOf(NodeId id);
  ValueId heapBase();
  /// An integer that no node stands for.
  ValueId newValue() { return machine_.values.add(); }
  /// Whether an instruction selected so far needs the node's value.
  bool isUsed(NodeId id) const { return facts_[id].value != ValueId::None; }
  bool hasOneUse(NodeId id) const { return schedule_.useCount(id) == 1 && !facts_[id].isShared; }
  /// Whether a pinned read may become part of the node being selected: that is its only use, and
  /// no write or safepoint lies between them.
  bool canFold(NodeId id) const { return hasOneUse(id) && facts_[id].epoch == epoch_; }
  /// Whether the operand of an encode or a decode cannot be null where that is scheduled.
  bool isNonNull(NodeId recoding);
  /// Whether a pure node has one use, in its own block: folding it in makes it run no more often.
  bool isLocal(NodeId id) const { return hasOneUse(id) && schedule_.regionOf(id) == region_; }
  /// Whether the node being selected may make this comparison itself, and not test its result.
  bool canRepeat(NodeId condition) const;
  /// Where an overflow test puts the result of its arithmetic.
  ValueId resultOfOverflowTest() {
    return sharedResult_ == NodeId::None ? newValue() : valueOf(sharedResult_);
  }
  /// Of an integer constant.
  std::optional<int64_t> constantOf(NodeId id) const {
    const Node& n = node(id);
    return n.op == Op::Const && !isFloat(n.type) ? std::optional(n.immediate) : std::nullopt;
  }
  unsigned bitsOf(NodeId id) const { return widthOf(node(id).type) == Type::I64 ? 64 : 32; }
  /// def, use; `immediate` is the Type converted from.
  void emitConversion(AnyOpcode opcode, NodeId id);
  /// The integer type as wide as `type` is in a register or in memory.
  Type widthOf(Type type) const;
  Type arithmeticType(Type type) const { return isFloat(type) ? type : widthOf(type); }

  // An access is a raw one, or a read of the GC state.

  Type memoryType(NodeId access) const;
  int32_t displacementOf(NodeId access) const;
  /// Gives the instruction the address of an access as its memory operand.
  void addAddress(Emitted emitted, NodeId access, Role role = Role::Use);
  /// Likewise, for an instruction that starts by accessing it.
  void addMemory(Emitted emitted, NodeId access, Role role = Role::Use) {
    emitted->accessesMemory = true;
    addAddress(emitted, access, role);
  }
  /// None stands for the thread.
  void addBase(Emitted emitted, NodeId base, Role role) const;
  static void addIndex(Emitted emitted, NodeId index, unsigned shift, Role role);

  /// The size of a `fill_raw` that is constant and short enough to be stored inline.
  std::optional<uint16_t> shortFillBytes(NodeId fill, uint32_t widestStore) const;
  /// Such a fill, but for its memory operand. A constant is repeated over the immediate's 64 bits.
  Emitted emitShortFill(AnyOpcode opcode, NodeId fill, uint16_t bytes);
  /// `address` gives the address of its memory operand, and `bitcast` moves a float into a general
  /// register.
  void selectFillCall(NodeId fill, AnyOpcode address, AnyOpcode bitcast, RegisterSet destroyed);
  void selectCopyCall(NodeId copy, AnyOpcode address, RegisterSet destroyed);

 private:
  struct Facts {
    ValueId value = ValueId::None;
    uint32_t epoch : 31 = 0;
    bool isShared : 1 = false;  // An overflow test computes it.
  };

  void selectBlock(Block& block);
  void select(NodeId id, Block& block);
  bool foldNullCheck(NodeId check, const Block& block);
  void selectParameters();
  void selectStubCall(NodeId id, ValueId to, ValueId second, RegisterSet destroyed);
  std::optional<Extension> extensionAt(NodeId id) const;
  void addEdgeArguments(const Block& block);

  // In select_calls.cpp.

  /// False unless the node is a call, names a symbol, or leaves the function without returning.
  bool selectLinkage(NodeId id, const Block& block);
  void selectCall(NodeId id, const Block& block, std::optional<Symbol> symbol, bool mayBeC);
  void selectAddress(ValueId result, Symbol symbol);
  void selectConstantLoad(NodeId id);
  void selectExit(NodeId id);
  void selectRuntimeCall(NodeId id);

  const Module& module_;
  const Function& function_;
  const Cfg& cfg_;
  const Schedule& schedule_;
  const CallingConvention& convention_;
  Register thread_;
  Cpu cpu_;
  MachineFunction machine_;
  IdVector<NodeId, Facts> facts_;
  std::vector<uint32_t> phiInputs_;  // By edge: which input of its target's phis it passes.
  IdVector<RegionId, NodeId> sharedArithmetic_;
  NodeId sharedResult_ = NodeId::None;  // Of the branch being selected.
  std::optional<NullKnowledge> nullKnowledge_;
  ValueId heapBase_ = ValueId::None;
  RegionId region_ = RegionId::None;
  uint32_t lastEpoch_ = 0;
  uint32_t epoch_ = 0;
  uint32_t line_ = 0;
};

}  // namespace weir::backend
