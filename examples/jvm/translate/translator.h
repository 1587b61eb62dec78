#pragma once

#include <map>
#include <set>
#include <vector>

#include "examples/jvm/classfile/bytecode.h"
#include "examples/jvm/translate/emitter.h"

namespace weir::jvm {

/// Makes the module for an entry. Whatever is wrong with an instruction, such as a missing class,
/// becomes code that reports it when it is reached.
Unit translate(ClassLoader& classes, const jit::Engine& engine, Entry root,
               const UnitOptions& options);

/// Turns the bytecode of one body into IR, a block at a time. Locals are the builder's variables.
/// The operand stack exists only here, and crosses a merge as the parameters of its block.
class Translator {
 public:
  explicit Translator(Emitter& emitter);
  void run();

 private:
  /// A long or a double takes two places of the stack, the upper one empty.
  struct Frame {
    std::vector<Operand> stack;
    std::vector<Operand> locals;  // Only what is known about each.
  };
  struct Target {
    Block block;
    Frame frame;
  };

  // Blocks and frames, in translator.cpp.
  void survey();
  void translateBlock(uint32_t start);
  Destination edgeTo(uint32_t index);
  const TryRange* tryRangeAt(uint32_t index);
  const Instruction* takeTestOfResult();
  jit::Variable variable(uint32_t local, Type type);
  Operand load(uint32_t local, Type type);
  void store(uint32_t local, const Operand& operand);
  void push(const Operand& operand);
  Operand pop(Type type);
  std::vector<Operand>::iterator fromTop(size_t slots);

  // Profiles and side exits, in tiers.cpp.
  Value count(uint32_t* counter, Value nth);
  Site* siteAt(uint32_t index);
  BranchHints hintsAt(uint32_t index);
  void branchOn(Value condition);
  Destination branchEdge(bool holds);
  void leaveIfHot(uint32_t header);
  std::optional<jit::FrameState> frameAt(Emitter::Moment moment);
  Entry entryAt(uint32_t index, const std::vector<Operand>& stack, Tier tier);
  std::vector<Value> valuesFor(const Entry& entry, const std::vector<Operand>& stack);

  // Instructions, in instructions.cpp.
  void translateInstruction(const Instruction& instruction);
  void binary(const Instruction& instruction);
  void convert(const Instruction& instruction);
  void compare(const Instruction& instruction);
  void switchOn(const Instruction& instruction);
  void loadElement(Type type);
  void storeElement(Type type);
  void accessField(const Instruction& instruction);
  Value loadStatic(const Field& field);
  void invoke(const Instruction& instruction);
  void newArray(Class& type, size_t lengthCount);
  void instanceOf(Class& type);
  void initialise(Class& type);

  Emitter& b_;
  Method& method_;
  const Bytecode code_;
  std::vector<uint32_t> edgeCounts_;   // Into each instruction.
  std::vector<bool> isHeader_;         // Of a loop, or of the method.
  std::vector<uint32_t> storeCounts_;  // Of each local.
  std::map<uint32_t, Target> targets_;
  std::set<uint32_t> pending_;
  std::map<std::vector<const Handler*>, TryRange> tryRanges_;
  std::map<std::pair<uint32_t, Type>, jit::Variable> variables_;
  std::vector<std::vector<Type>> live_;  // Found when it is first needed.
  uint32_t index_ = 0;
  Frame frame_;
  // As they were when the current instruction began.
  uint32_t indexBefore_ = 0;
  std::vector<Operand> stackBefore_;
};

}  // namespace weir::jvm
