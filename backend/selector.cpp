#include "backend/selector.h"

#include <algorithm>

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include "backend/block_order.h"
#include "backend/fill_plan.h"
#include "backend/object_code.h"
#include "ir/graph/evaluate.h"

namespace weir::backend {
namespace {

// Code behind a cold edge still counts as hot if it runs this many times per call.
constexpr float kHotFrequency = 4;
constexpr size_t kFarthestNullCheck = 8;  // Instructions from a check to its access.

}  // namespace

Selector::Selector(const Module& module, const Function& function, const Cfg& cfg,
                   const Schedule& schedule, const CallingConvention& convention, Cpu cpu)
    : module_(module),
      function_(function),
      cfg_(cfg),
      schedule_(schedule),
      convention_(convention),
      cpu_(cpu),
      facts_(function.nodeCount()) {}

MachineFunction Selector::run() {
  machine_.line = function_.line;
  machine_.instructions.reserve(schedule_.size() + (schedule_.size() / 4) + 4);
  machine_.operands.reserve((schedule_.size() * 3) + 8);
  machine_.values.reserve(schedule_.size() + 8);
  layOutBlocks();
  for (Block& block : llvm::reverse(machine_.blocks)) selectBlock(block);

  std::ranges::reverse(machine_.instructions);
  const auto count = static_cast<uint32_t>(machine_.instructions.size());
  for (Block& block : machine_.blocks) {
    block.instructions = {count - block.instructions.end, count - block.instructions.first};
  }
  return std::move(machine_);
}

void Selector::layOutBlocks() {
  const std::vector<PlacedRegion> order = orderHotFirst(function_);
  IdVector<RegionId, uint32_t> blockOf(function_.regionCount());
  for (uint32_t i = 0; i < order.size(); ++i) blockOf[order[i].region] = i;
  machine_.blocks.resize(order.size());
  machine_.predecessors.reserve(order.size() * 2);

  for (uint32_t i = 0; i < order.size(); ++i) {
    const RegionId id = order[i].region;
    const Region& region = function_[id];
    Block& block = machine_.blocks[i];
    block.region = id;
    block.rank = cfg_.rank(id) - 1;
    block.frequency = region.frequency;
    block.isCold =
        order[i].group != 0 && (region.frequency < kHotFrequency || isCollecting(region.version));
    for (const Edge edge : region.successors) {
      const uint32_t index = block.successorCount++;
      block.successorStorage[index] = {blockOf[edge.region], 0, function_.edgeFrequency(id, index)};
    }
    block.predecessors.first = static_cast<uint32_t>(machine_.predecessors.size());
    for (const Edge edge : region.predecessors) {
      const uint32_t source = blockOf[edge.region];
      machine_.predecessors.push_back({source, edge.index});
      if (source >= i && order[source].group == order[i].group) {
        block.loopEnd = std::max(block.loopEnd, source + 1);
      }
    }
    block.predecessors.end = static_cast<uint32_t>(machine_.predecessors.size());
  }
}

void Selector::selectBlock(Block& block) {
  const llvm::ArrayRef<NodeId> nodes = schedule_.nodesIn(block.region);
  region_ = block.region;
  ++lastEpoch_;
  for (const NodeId id : nodes) {
    facts_[id].epoch = lastEpoch_;
    if (writesMemory(node(id).op)) ++lastEpoch_;
  }

  auto& instructions = machine_.instructions;
  const auto backwards = [&](auto emitSome) {
    const auto start = static_cast<ptrdiff_t>(instructions.size());
    emitSome();
    std::reverse(instructions.begin() + start, instructions.end());
  };
  block.instructions.first = static_cast<uint32_t>(instructions.size());
  for (const NodeId id : llvm::reverse(nodes)) {
    if (!isUsed(id) && !hasEffect(node(id).op, OpInfo::kRequired)) continue;
    epoch_ = facts_[id].epoch;
    line_ = node(id).line;
    if (node(id).op == Op::CheckNull && foldNullCheck(id, block)) continue;
    const size_t before = instructions.size();
    backwards([&] { select(id, block); });
    if (!hasEffect(node(id).op, OpInfo::kRequired)) continue;
    for (Instruction& each : llvm::drop_begin(instructions, before)) each.hasEffect = true;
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
  const auto following =
      llvm::MutableArrayRef(machine_.instructions).drop_front(block.instructions.first);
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
      selectBranch(current.in[0]);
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
    default:
      if (!selectLinkage(id)) selectNode(id);
  }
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

void Selector::addEdgeArguments(Block& block) {
  const Emitted terminator(*this);
  for (uint32_t i = 0; i < block.successorCount; ++i) {
    const Edge edge = function_[block.region].successors[i];
    block.successorStorage[i].firstArgument = static_cast<uint32_t>(machine_.operands.size());
    for (const NodeId phi : function_[edge.region].phis) {
      terminator.add(inputs(phi)[edge.index], Role::Argument);
    }
  }
}

NodeId Selector::withoutNoOps(NodeId id) const {
  for (;; id = node(id).in[0]) {
    const Node& current = node(id);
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
  return op == Op::Cmp || op == Op::GcTest || (op == Op::Same && canFold(condition));
}

Type Selector::memoryType(NodeId access) const {
  const Node& n = node(access);
  if (!isRawAccess(n.op) || n.storage == Type::Bool) return Type::U8;
  return kSmallIntegers.contains(n.storage) ? n.storage : arithmeticType(n.storage);
}

int32_t Selector::displacementOf(NodeId access) const {
  const Node& n = node(access);
  if (isRawAccess(n.op)) return static_cast<int32_t>(n.immediate);
  const ThreadLayout& thread = model().thread;
  return n.op == Op::GcState ? *thread.state : *thread.flags[std::countr_zero(n.mask())];
}

void Selector::addBase(Emitted emitted, NodeId base, Role role) const {
  emitted->hasBase = true;
  if (base == NodeId::None || node(base).op == Op::Thread) {
    emitted.reserved(convention_.thread);
  } else {
    emitted.add(base, role);
  }
}

void Selector::addIndex(Emitted emitted, NodeId index, unsigned shift, Role role) {
  emitted->hasIndex = true;
  emitted->indexShift = static_cast<uint8_t>(shift);
  emitted.add(index, role);
}

std::optional<uint16_t> Selector::shortFillBytes(NodeId fill, uint32_t widestStore) const {
  const Node& count = node(inputs(fill)[2]);
  const unsigned shift = model().rawSizeShiftOf(node(fill).storage);
  const uint64_t most = (kMostInlineStores * widestStore) >> shift;
  if (count.op != Op::Const || static_cast<uint64_t>(count.immediate) > most) return std::nullopt;
  const int64_t bytes = count.immediate << shift;
  if (!llvm::isInt<32>(node(fill).immediate + bytes)) return std::nullopt;
  return static_cast<uint16_t>(bytes);
}

Selector::Emitted Selector::emitShortFill(AnyOpcode opcode, NodeId fill, uint16_t bytes) {
  const Emitted emitted = emit(opcode.number, memoryType(fill));
  emitted->byteCount = bytes;
  const NodeId value = inputs(fill)[1];
  if (node(value).op != Op::Const) return emitted.use(value);
  return emitted.immediate(static_cast<int64_t>(
      repeated(node(value).immediate, model().rawSizeShiftOf(node(fill).storage))));
}

void Selector::selectFillCall(NodeId fill, ValueId to, AnyOpcode bitcast, RegisterSet destroyed) {
  const NodeId value = inputs(fill)[1];
  if (!isFloat(node(value).type)) return selectStubCall(fill, to, valueOf(value), destroyed);
  const ValueId bits = newValue();
  emit(bitcast.number, widthOf(node(value).type)).add({bits, Role::Def}).use(value);
  selectStubCall(fill, to, bits, destroyed);
}

// The addresses are no references, but no safepoint lies between them and the call.
void Selector::selectCopyCall(NodeId copy, AnyOpcode address, RegisterSet destroyed) {
  const auto addressAt = [&](size_t base) {
    const ValueId result = newValue();
    const Emitted sum = emit(address.number, Type::I64).add({result, Role::Def});
    addBase(sum, inputs(copy)[base], Role::Use);
    addIndex(sum, inputs(copy)[base + 1], 0, Role::Use);
    return result;
  };
  const ValueId from = addressAt(0);
  selectStubCall(copy, addressAt(2), from, destroyed);
}

void Selector::selectStubCall(NodeId id, ValueId to, ValueId second, RegisterSet destroyed) {
  const bool fills = node(id).op == Op::FillRaw;
  const auto& arguments = convention_.generalArguments;
  const Emitted call = emit(fills ? CommonOpcode::CallFill : CommonOpcode::CallCopy)
                           .immediate(model().rawSizeShiftOf(node(id).storage))
                           .add({to, Role::Use, arguments[0], true})
                           .add({second, Role::Use, arguments[1], true})
                           .use(inputs(id)[fills ? 2 : 4], arguments[2]);
  for (const Register reg : destroyed) call.clobber(reg);
}

}  // namespace weir::backend
