#include "backend/emitter.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/branchless.h"

namespace weir::backend {
namespace {

constexpr uint32_t kNoBlock = UINT32_MAX;
// In instructions and moves.
constexpr uint32_t kLargestCopiedTest = 3;
constexpr uint32_t kLargestCopiedReturn = 2;

}  // namespace

Emitter::Emitter(const MachineFunction& function, const Allocation& allocation, Cpu cpu)
    : function_(function),
      allocation_(allocation),
      cpu_(cpu),
      usesFloats_(llvm::any_of(function.values,
                               [](const Value& value) { return value.kind == ValueKind::Float; })),
      destinations_(function.blocks.size()),
      labelCount_(static_cast<uint32_t>(function.blocks.size())) {}

ObjectCode Emitter::run() {
  threadJumps();
  const auto count = static_cast<uint32_t>(function_.blocks.size());
  code_.blocks.reserve(count + 1);
  size_t sites = 1;  // For the stack check.
  for (const Instruction& each : function_.instructions) {
    sites +=
        static_cast<size_t>(anyOf(each.isCall, each.checksNull, each.is(CommonOpcode::CallRuntime),
                                  each.is(CommonOpcode::TrapIf)));
  }
  code_.tables.sites.reserve(sites);
  code_.relocations.reserve(sites);
  code_.tables.roots.reserve(allocation_.roots.size());
  bool isHot = true;
  for (uint32_t index = 0; index < count;) {
    uint32_t next = index + 1;
    while (next < count && destinations_[next] != next) ++next;
    emitBlock(index, next);
    if (isHot && (next == count || function_.blocks[next].isCold)) {
      code_.hotSize = indexOf(here());
      isHot = false;
    }
    index = next;
  }
  code_.blocks.push_back({indexOf(here()), RegionId::None});
  emitOutOfLine();
  code_.instructionsSize = indexOf(here());
  code_.bytes = finish();
  resolveLabels();
  return std::move(code_);
}

// A block that would be only a jump is left out. Every cycle of such blocks has a loop header.
void Emitter::threadJumps() {
  for (uint32_t index = 0; index < destinations_.size(); ++index) {
    const Block& block = function_.blocks[index];
    const uint32_t first = block.instructions.first;
    const bool isEmpty = function_.instructions[first].is(CommonOpcode::Jump) &&
                         block.loopEnd == 0 && allocation_.movesBefore(first).empty() &&
                         !hasMoves(block.successors.first);
    destinations_[index] = isEmpty ? function_.successors[block.successors.first].block : index;
  }
  for (auto index = static_cast<uint32_t>(destinations_.size()); index-- > 0;) {
    uint32_t& destination = destinations_[index];
    while (destinations_[destination] != destination) destination = destinations_[destination];
  }
}

void Emitter::emitBlock(uint32_t index, uint32_t next) {
  const Block& block = function_.blocks[index];
  const bool isHotLoop = block.loopEnd != 0 && !block.isCold;
  // A rotated loop repeats from the block after its header.
  const bool isRotated = isHotLoop && rotatesLoop(index, block.loopEnd - 1);
  if (isHotLoop && !isRotated) alignLoop();
  bind(static_cast<Label>(index));
  code_.blocks.push_back({index, block.region});
  emitContents(index, next);
  if (isRotated) alignLoop();
}

void Emitter::emitContents(uint32_t index, uint32_t next) {
  const Block& block = function_.blocks[index];
  for (uint32_t at = block.instructions.first; at < block.instructions.end; ++at) {
    const Instruction& instruction = function_.instructions[at];
    if (function_.recordsLines && instruction.line != 0)
      code_.lines.push_back({indexOf(here()), instruction.line});
    for (const Move& move : allocation_.movesBefore(at)) emitMove(move, instruction.readsFlags);
    if (instruction.is(CommonOpcode::Jump)) {
      emitEdge(index, block.successors.first, next);
    } else if (instruction.is(CommonOpcode::Branch)) {
      emitTerminator(instruction, index, next);
    } else if (instruction.is(CommonOpcode::JumpTable)) {
      emitTable(instruction, index, next);
    } else if (instruction.is(CommonOpcode::TrapIf)) {
      emitBranch(instruction, false,
                 trapLabel(static_cast<TrapKind>(instruction.immediate), instruction.line));
    } else if (instruction.checksNull) {
      emitNullChecked(instruction);
    } else {
      emitInstruction(instruction);
    }
  }
}

// One edge is taken by the conditional jump, and the other continues in line. Moves on the first
// need a detour, so the likelier edge stays in line if it has moves or rotates a loop; failing
// that, the one that falls through; failing that, the unlikelier, which alone then needs two jumps.
void Emitter::emitTerminator(const Instruction& terminator, uint32_t index, uint32_t next) {
  const uint32_t first = function_.blocks[index].successors.first;
  uint32_t inLine = first;
  uint32_t taken = first + 1;
  if (function_.successors[taken].frequency > function_.successors[inLine].frequency) {
    std::swap(inLine, taken);
  }
  const bool rotates =
      !isCopying_ && destinationOf(taken) != next && rotatesLoop(destinationOf(inLine), index);
  if (!hasMoves(inLine) && !rotates && destinationOf(inLine) != next) std::swap(inLine, taken);

  auto target = static_cast<Label>(destinationOf(taken));
  if (hasMoves(taken)) {
    target = newLabel();
    detours_.push_back({target, index, taken});
  }
  emitBranch(terminator, taken != first, target);
  emitEdge(index, inLine, next);
}

// Nothing falls through a table's jump, so the edges that have moves follow it.
void Emitter::emitTable(const Instruction& terminator, uint32_t index, uint32_t next) {
  const Block& block = function_.blocks[index];
  std::vector<Label> starts;
  std::vector<Detour> withMoves;
  for (const uint32_t edge : block.successors.indices()) {
    starts.push_back(hasMoves(edge) ? newLabel() : static_cast<Label>(destinationOf(edge)));
    if (hasMoves(edge)) withMoves.push_back({starts.back(), index, edge});
  }
  std::vector<Label> targets;
  for (const uint32_t edge : block.table.of(function_.tableEdges)) {
    targets.push_back(starts[edge - block.successors.first]);
  }
  emitTableJump(terminator, targets);
  for (const Detour& detour : withMoves) {
    bind(detour.label);
    emitEdge(index, detour.edge, &detour == &withMoves.back() ? next : kNoBlock);
  }
}

void Emitter::emitEdge(uint32_t index, uint32_t edge, uint32_t next) {
  for (const Move& move : allocation_.movesOnEdge(edge)) emitMove(move, false);
  const uint32_t destination = destinationOf(edge);
  if (destination == next) return;
  if (isCopying_ || !isWorthCopying(destination, index))
    return emitJump(static_cast<Label>(destination));
  isCopying_ = true;
  emitContents(destination, next);
  isCopying_ = false;
}

bool Emitter::isCopyable(const Block& block, uint32_t largest) const {
  const Span span = block.instructions;
  const uint32_t size =
      span.size() + allocation_.firstMove[span.end] - allocation_.firstMove[span.first];
  return size <= largest && llvm::none_of(span.of(function_.instructions),
                                          [](const Instruction& each) { return each.isSafepoint; });
}

// A copy of a loop's test at its end leaves the loop with one taken branch, which is that test.
bool Emitter::rotatesLoop(uint32_t header, uint32_t from) const {
  const Block& block = function_.blocks[header];
  return header < from && from < block.loopEnd &&
         function_.instructions[block.instructions.end - 1].is(CommonOpcode::Branch) &&
         function_.blocks[from].frequency * 2 > block.frequency &&
         isCopyable(block, kLargestCopiedTest);
}

// A copy of a return saves a jump.
bool Emitter::isWorthCopying(uint32_t target, uint32_t from) const {
  const Block& block = function_.blocks[target];
  if (!function_.instructions[block.instructions.end - 1].is(CommonOpcode::Return))
    return rotatesLoop(target, from);
  return savedBytes() == kWordSize && !function_.makesCalls &&
         isCopyable(block, kLargestCopiedReturn);
}

void Emitter::emitOutOfLine() {
  isCopying_ = true;  // A copy here could add to the list that is being walked.
  for (const Detour& detour : detours_) {
    bind(detour.label);
    emitEdge(detour.block, detour.edge, kNoBlock);
  }
  emitSlowPaths();
  emitTraps();
}

Label Emitter::here() {
  const Label label = newLabel();
  bind(label);
  return label;
}

void Emitter::noteTable(llvm::ArrayRef<Label> targets) {
  JumpTableSite& site = code_.jumpTables.emplace_back(JumpTableSite{indexOf(here()), {}});
  for (const Label target : targets) site.targets.push_back(indexOf(target));
}

void Emitter::resolveLabels() {
  const auto resolve = [this](uint32_t& offset) { offset = offsetOf(static_cast<Label>(offset)); };
  resolve(code_.hotSize);
  resolve(code_.instructionsSize);
  for (BlockStart& block : code_.blocks) resolve(block.offset);
  for (LineStart& start : code_.lines) resolve(start.offset);
  for (JumpTableSite& site : code_.jumpTables) {
    resolve(site.returnOffset);
    llvm::for_each(site.targets, resolve);
  }
  finishTables();
}

}  // namespace weir::backend
