#include "backend/selector.h"

#include <algorithm>

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include "backend/block_layout.h"
#include "backend/object_code.h"
#include "backend/shared_arithmetic.h"
#include "ir/graph/evaluate.h"
#include "ir/graph/op_set.h"

namespace weir::backend {
namespace {

constexpr size_t kFarthestNullCheck = 8;  // Instructions from a check to its access.

// This is when a compile holds the most memory, so the estimates are close to typical code.
void reserveFor(const Function& function, const Cfg& cfg, const Schedule& schedule,
                MachineFunction& machine) {
  size_t phis = 0;
  size_t arguments = 0;
  for (const RegionId region : cfg.order()) {
    phis += function[region].phis.size();
    arguments += function[region].phis.size() * function[region].predecessors.size();
  }
  // A block's terminator and the comparison before it define no value.
  const size_t defining = schedule.size() - std::min(schedule.size(), 2 * cfg.order().size());
  machine.instructions.reserve(schedule.size() + 4);
  machine.operands.reserve(schedule.size() + defining + arguments + 8);
  machine.values.reserve((defining * 3 / 4) + phis + 8);
  machine.phis.reserve(phis);
}

}  // namespace

Selector::Selector(const Module& module, const Function& function, const Cfg& cfg,
                   const Schedule& schedule, const CallingConvention& convention, Register thread,
                   Cpu cpu)
    : module_(module),
      function_(function),
      cfg_(cfg),
      schedule_(schedule),
      convention_(convention),
      thread_(thread),
      cpu_(cpu),
      facts_(function.nodeCount()) {}

MachineFunction Selector::run() {
  machine_.line = function_.line;
  reserveFor(function_, cfg_, schedule_, machine_);
  phiInputs_ = layOutBlocks(function_, cfg_, machine_);
  sharedArithmetic_ = findSharedArithmetic(function_, cfg_, schedule_);
  for (const NodeId id : sharedArithmetic_) facts_[id].isShared = id != NodeId::None;
  for (Block& block : llvm::reverse(machine_.blocks)) selectBlock(block);

  std::ranges::reverse(machine_.instructions);
  const auto count = static_cast<uint32_t>(machine_.instructions.size());
  for (Block& block : machine_.blocks) {
    block.instructions = {count - block.instructions.end, count - block.instructions.first};
  }
  return std::move(machine_);
}

void Selector::selectBlock(Block& block) {
  const llvm::ArrayRef<NodeId> nodes = schedule_.nodesIn(block.region);
  region_ = block.region;
  ++lastEpoch_;
  for (const NodeId id : nodes) {
    facts_[id].epoch = lastEpoch_ & INT32_MAX;
    lastEpoch_ += static_cast<uint32_t>(writesMemory(node(id).op));
  }

  auto& instructions = machine_.instructions;
  const auto backwards = [&](auto emitSome) {
    const auto start = static_cast<ptrdiff_t>(instructions.size());
    emitSome();
    std::reverse(instructions.begin() + start, instructions.end());
  };
  block.instructions.first = static_cast<uint32_t>(instructions.size());
  for (const NodeId id : llvm::reverse(nodes)) {
    const bool isRequired = hasEffect(node(id).op, OpInfo::kRequired);
    if (facts_[id].isShared || !anyOf(isUsed(id), isRequired)) continue;
    epoch_ = facts_[id].epoch;
    line_ = node(id).line;
    if (node(id).op == Op::CheckNull && foldNullCheck(id, block)) continue;
    const size_t before = instructions.size();
    backwards([&] { select(id, block); });
    for (Instruction& each : llvm::drop_begin(instructions, before)) each.hasEffect |= isRequired;
  }
  if (block.region == Function::kEntry) {
    line_ = function_.line;
    backwards([&] { selectParameters(); });
  } else {
    block.phis.first = static_cast<uint32_t>(machine_.phis.size());
    for (const NodeId phi : function_[block.region].phis) machine_.phis.push_back(valueOf(phi));
    block.phis.end = static_cast<uint32_t>(machine_.phis.size());
  }
  block.instructions.end = static_cast<uint32_t>(instructions.size());
}

// The first instruction after the check that touches memory or has an effect can take its place, if
// it accesses the checked object near its start.
bool Selector::foldNullCheck(NodeId check, const Block& block) {
  const ValueId object = facts_[withoutNoOps(node(check).in[0])].value;
  const auto following = llvm::MutableArrayRef(
      machine_.instructions.begin() + block.instructions.first, machine_.instructions.end());
  for (Instruction& next : llvm::reverse(following.take_back(kFarthestNullCheck))) {
    if (!next.hasEffect && !next.hasAddress()) continue;
    // With one register, the address is that register, scaled or not, plus the displacement.
    if (!next.accessesMemory || next.checksNull || next.hasBase == next.hasIndex ||
        object == ValueId::None || machine_.operandsOf(next).back().value != object ||
        next.displacement < 0 ||
        int64_t{next.displacement} + next.byteCount + kWordSize > int64_t{model().nullGuardSize}) {
      return false;
    }
    next.checksNull = true;
    next.line = line_;
    return true;
  }
  return false;
}

bool Selector::isNonNull(NodeId recoding) {
  if (!nullKnowledge_) nullKnowledge_.emplace(function_, cfg_, schedule_);
  return nullKnowledge_->isNonNullAt(node(recoding).in[0], recoding);
}

void Selector::select(NodeId id, Block& block) {
  const Node& current = node(id);
  switch (current.op) {
    case Op::Jump:
      emit(CommonOpcode::Jump);
      addEdgeArguments(block);
      break;
    case Op::Branch:
      if (sharedArithmetic_.covers(region_)) sharedResult_ = sharedArithmetic_[region_];
      selectBranch(current.in[0]);
      sharedResult_ = NodeId::None;
      addEdgeArguments(block);
      break;
    case Op::JumpTable:
      selectTableJump(inputs(id)[0]);
      addEdgeArguments(block);
      break;
    case Op::Return: {
      const Emitted emitted = emit(CommonOpcode::Return);
      if (current.inputCount != 0) {
        emitted.use(current.in[0], convention_.resultOf(function_.resultType()));
      }
      break;
    }
    // These change what the collector sees in a register, so each needs a value of its own.
    case Op::AddressOf:
    case Op::AsRef:
    case Op::Trunc:
      emit(CommonOpcode::Copy, widthOf(current.type)).def(id).use(current.in[0]);
      break;
    case Op::Encode:
    case Op::Decode: return selectRecoding(id);
    case Op::Cmp:
    case Op::Same:
    case Op::GcTest:
    case Op::AddOverflows:
    case Op::SubOverflows:
    case Op::MulOverflows: return selectSet(id);
    case Op::Select: return selectSelect(id);
    case Op::GcFlag:
    case Op::GcState:
    case Op::LoadRaw: return selectLoad(id);
    case Op::StoreRaw: return selectStore(id);
    case Op::FillRaw: return selectFill(id);
    case Op::CopyRaw: return selectCopy(id);
    case Op::CasRaw: return selectCompareExchange(id);
    case Op::XchgRaw:
    case Op::FetchAddRaw:
    case Op::FetchAndRaw:
    case Op::FetchOrRaw:
    case Op::FetchXorRaw: return selectUpdate(id);
    case Op::Publish:
    case Op::Acquire:
    case Op::Release:
    case Op::Fence: return selectFence(current.op);
    case Op::And:
    case Op::Shr:
    case Op::Sar:
    case Op::Sext:
      if (const auto extension = extensionAt(id)) return selectExtension(id, *extension);
      return selectArithmetic(id);
    default:
      if (isCheck(current.op)) return selectCheck(id);
      if (!selectLinkage(id, block)) selectArithmetic(id);
  }
}

// `sext`, a mask of low bits, or a shift left and back.
std::optional<Selector::Extension> Selector::extensionAt(NodeId id) const {
  const Node& n = node(id);
  Extension found{n.in[0], 32, n.op == Op::Sext || n.op == Op::Sar};
  if (n.op == Op::Sext) {
    const bool mayNest = node(n.in[0]).op == Op::Sar && isLocal(n.in[0]);
    if (const auto inner = mayNest ? extensionAt(n.in[0]) : std::nullopt) return inner;
  } else {
    const auto constant = static_cast<uint64_t>(constantOf(n.in[1]).value_or(0));
    if (n.op == Op::And) {
      found.bits = llvm::isMask_64(constant) ? std::popcount(constant) : 0;
    } else {
      const Node& left = node(n.in[0]);
      if (left.op != Op::Shl || !isLocal(n.in[0]) ||
          !node(left.in[1]).isConstant(static_cast<int64_t>(constant))) {
        return std::nullopt;
      }
      found.value = left.in[0];
      found.bits = bitsOf(id) - (static_cast<unsigned>(constant) & (bitsOf(id) - 1));
    }
    if (found.bits < 8 || found.bits >= bitsOf(id) || !std::has_single_bit(found.bits))
      return std::nullopt;
  }
  if (node(found.value).op == Op::Trunc && isLocal(found.value))
    found.value = node(found.value).in[0];
  return found;
}

void Selector::emitConversion(AnyOpcode opcode, NodeId id) {
  const Node& n = node(id);
  emit(opcode.number, n.type).def(id).use(n.in[0])->immediate =
      static_cast<int64_t>(node(n.in[0]).type);
}

void Selector::selectParameters() {
  llvm::SmallVector<std::pair<NodeId, uint32_t>, 4> onStack;
  ArgumentPlaces places(convention_);
  const Emitted entry = emit(CommonOpcode::Entry);
  for (const NodeId parameter : function_[Function::kEntry].phis) {
    const ArgumentPlaces::Place place = places.next(node(parameter).type);
    if (!isUsed(parameter)) continue;
    if (place.reg == Register::None) {
      onStack.push_back({parameter, place.index});
    } else {
      entry.def(parameter, place.reg);
    }
  }
  for (const auto& [parameter, index] : onStack) {
    emit(CommonOpcode::LoadArgument).def(parameter).immediate(index);
  }
}

void Selector::addEdgeArguments(const Block& block) {
  const Emitted terminator(*this);
  for (const uint32_t edge : block.successors.indices()) {
    Successor& successor = machine_.successors[edge];
    successor.firstArgument = static_cast<uint32_t>(machine_.operands.size());
    for (const NodeId phi : function_[machine_.blocks[successor.block].region].phis) {
      terminator.add(inputs(phi)[phiInputs_[edge]], Role::Argument);
    }
  }
}

NodeId Selector::withoutNoOps(NodeId id) const {
  static constexpr OpSet kConversions{Op::Zext, Op::Encode, Op::Decode, Op::Bitcast};
  for (;; id = node(id).in[0]) {
    const Node& current = node(id);
    if (!kConversions.contains(current.op)) return id;
    const bool isNoOp =
        current.op == Op::Zext ||
        ((current.op == Op::Encode || current.op == Op::Decode) && model().refs.isIdentity()) ||
        (current.op == Op::Bitcast && !isFloat(current.type) && !isFloat(node(current.in[0]).type));
    if (!isNoOp) return id;
  }
}

ValueId Selector::valueOf(NodeId id) {
  id = withoutNoOps(id);
  ValueId& known = facts_[id].value;
  if (known != ValueId::None) return known;
  const Node& source = node(id);
  Value value;
  if (isFloat(source.type)) value.kind = ValueKind::Float;
  if (isReference(source.type)) {
    const bool isNarrow = source.type == Type::Narrow && !model().refs.isIdentity();
    value.kind = isNarrow ? ValueKind::NarrowReference : ValueKind::Reference;
  }
  if (isUbiquitous(source.op)) {
    value.source = source.op == Op::Const ? Value::Source::Constant : Value::Source::ThreadRegister;
    value.bits = registerBits(source.type, source.immediate);
  }
  return known = machine_.values.add(value);
}

ValueId Selector::heapBase() {
  if (heapBase_ == ValueId::None) {
    heapBase_ =
        machine_.values.add(Value{ValueKind::Integer, Value::Source::Constant, model().refs.base});
  }
  return heapBase_;
}

Type Selector::widthOf(Type type) const {
  return model().rawSizeShiftOf(type) == 3 ? Type::I64 : Type::I32;
}

bool Selector::canRepeat(NodeId condition) const {
  const Op op = node(condition).op;
  return op == Op::Cmp || op == Op::GcTest || isOverflowTest(op) ||
         (op == Op::Same && canFold(condition));
}

}  // namespace weir::backend
