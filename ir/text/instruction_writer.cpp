#include "ir/text/instruction_writer.h"

#include <iterator>

#include <fmt/format.h>

#include "ir/graph/frame_state.h"
#include "ir/graph/gc_model.h"
#include "ir/graph/multiway.h"
#include "ir/name_table.h"
#include "ir/text/literal.h"
#include "ir/text/name.h"

namespace weir::text {
namespace {

template <typename... Parts>
void append(std::string& out, const Parts&... parts) {
  (out.append(parts), ...);
}

void writeOpcode(std::string& out, const Module& module, const Node& node) {
  out += infoOf(node.op).name;
  switch (infoOf(node.op).suffix) {
    case Suffix::None: break;
    case Suffix::Result:
      if (node.type != Type::Void) append(out, ".", typeName(node.type));
      break;
    case Suffix::Storage: append(out, ".", typeName(node.storage)); break;
    case Suffix::Condition: append(out, ".", nameIn(kConditionNames, node.condition())); break;
    case Suffix::Barrier: append(out, ".", module.model().barrierOf(node).name); break;
  }
}

void writeMask(std::string& out, const Node& node) {
  std::string_view separator = node.inputCount == 0 ? " " : ", ";
  for (const std::string_view name : flagNames(node.mask())) {
    append(out, std::exchange(separator, "|"), name);
  }
}

class InstructionWriter {
 public:
  InstructionWriter(std::string& out, const Module& module, const Function& function, NodeId id,
                    llvm::function_ref<void(size_t)> writeInput,
                    llvm::function_ref<void(uint32_t)> writeTarget)
      : out_(out),
        module_(module),
        function_(function),
        id_(id),
        node_(function[id]),
        writeInput_(writeInput),
        writeTarget_(writeTarget) {}

  void run() {
    writeOpcode(out_, module_, node_);
    writeSubject();
    writeOperands();
    writeAttributes();
  }

 private:
  // Longer lists of cases get a line for each.
  static constexpr uint32_t kEdgesInLine = 8;

  void writeInputs(size_t first, size_t end, std::string_view separator) {
    for (size_t i = first; i < end; ++i) {
      out_ += std::exchange(separator, ", ");
      writeInput_(i);
    }
  }

  void writeArguments(size_t first, size_t end) {
    out_ += '(';
    writeInputs(first, end, "");
    out_ += ')';
  }

  void writeName(std::string_view before, std::string_view name, NamePlace place) {
    out_ += before;
    appendName(out_, name, place);
  }

  void writeSubject() {
    switch (infoOf(node_.op).subject) {
      case Subject::Callee:
        return writeName(" @", module_[node_.callee()].name(), NamePlace::AfterSigil);
      case Subject::Symbol:
        return writeName(" @", module_[node_.symbol()].name, NamePlace::AfterSigil);
      case Subject::Entry: return append(out_, " ", module_.model().entryOf(node_).name);
      case Subject::Struct: return writeName(" ", module_[node_.structId()].name, NamePlace::Word);
      case Subject::Field:
        writeName(" ", module_[module_[node_.field()].owner].name, NamePlace::Word);
        return writeName(".", module_[node_.field()].name, NamePlace::Field);
      default: return;
    }
  }

  void writeOperands() {
    switch (node_.op) {
      case Op::Const: return append(out_, " ", formatLiteral(node_.type, node_.immediate));
      case Op::Call:
      case Op::CallExtern:
      case Op::GcCall: return writeArguments(0, firstStateOperand());
      case Op::CallIndirect: writeInputs(0, 1, " "); return writeArguments(1, node_.inputCount);
      case Op::StoreGlobal: return writeInputs(0, node_.inputCount, ", ");
      case Op::Exit: return writeFrames(" ");
      case Op::Switch:
      case Op::JumpTable: return writeMultiway();
      default: break;
    }
    if (isRawAccess(node_.op)) return writeAddress();
    writeInputs(0, node_.inputCount, " ");
    if (infoOf(node_.op).subject == Subject::Mask) writeMask(out_, node_);
    if (!isTerminator(node_.op)) return;
    for (uint32_t i = 0; i < edgeCount(); ++i) {
      out_ += node_.inputCount + i == 0 ? " " : ", ";
      writeTarget_(i);
    }
  }

  void writeAddress() {
    writeInputs(0, 1, " [");
    if (node_.hasRawIndex()) {
      out_ += " + ";
      writeInput_(node_.rawIndexPosition());
      fmt::format_to(std::back_inserter(out_), "*{}", 1U << node_.indexShift());
    }
    if (node_.immediate != 0) fmt::format_to(std::back_inserter(out_), " + {}", node_.immediate);
    out_ += ']';
    writeInputs(1, node_.rawIndexPosition(), ", ");
  }

  size_t firstStateOperand() const {
    return node_.inputCount - stateOperands(module_, function_, id_).size();
  }

  void writeFrames(std::string_view separator) {
    for (const FrameState& frame : framesIn(function_, stateOperands(module_, function_, id_))) {
      append(out_, std::exchange(separator, ", "), fmt::to_string(frame.id));
      const auto first = static_cast<size_t>(frame.values.data() - function_.inputs(id_).data());
      writeArguments(first, first + frame.values.size());
    }
  }

  uint32_t edgeCount() const {
    return static_cast<uint32_t>(function_[node_.control].successors.size());
  }

  void writeEdgeList(uint32_t count, llvm::function_ref<void(uint32_t)> writeItem) {
    const bool spansLines = edgeCount() > kEdgesInLine;
    out_ += '[';
    for (uint32_t i = 0; i < count; ++i) {
      if (i != 0) out_ += spansLines ? "," : ", ";
      if (spansLines) out_ += "\n    ";
      writeItem(i);
    }
    out_ += ']';
  }

  void writeMultiway() {
    const Multiway multiway(function_, id_);
    const bool isSwitch = node_.op == Op::Switch;
    writeInputs(0, 1, " ");
    out_ += ", ";
    if (isSwitch) {
      writeTarget_(edgeCount() - 1);
      out_ += ", ";
    }
    writeEdgeList(edgeCount() - (isSwitch ? 1 : 0), [&](uint32_t i) {
      if (isSwitch) append(out_, fmt::to_string(function_[multiway.cases[i]].immediate), ": ");
      writeTarget_(i);
    });
    if (multiway.probabilities.empty()) return;
    out_ += ", probabilities ";
    writeEdgeList(edgeCount(), [&](uint32_t i) {
      out_ += fmt::to_string(function_.edgeProbability(node_.control, i));
    });
  }

  void writeAttributes() {
    if (hasEffect(node_.op, OpInfo::kChecked) && !node_.isChecked()) out_ += ", unchecked";
    if (node_.isUnzeroed()) out_ += ", unzeroed";
    if (node_.isLeafCall() && node_.op != Op::CallExtern) {
      out_ += ", leaf";
    }
    if (node_.callsHost()) out_ += ", host";
    if (node_.catches()) out_ += ", catches";
    if (node_.op == Op::Call) writeFrames(", state ");
    if (node_.isBounded()) out_ += ", bounded";
    if (node_.op == Op::Barrier && node_.guard() != Guard::Flag) {
      out_ += node_.guard() == Guard::State ? ", combined" : ", unguarded";
    }
    if (node_.op == Op::Branch && node_.hasStatedProbability()) {
      fmt::format_to(std::back_inserter(out_), ", probability {}", node_.probability());
    }
  }

  std::string& out_;
  const Module& module_;
  const Function& function_;
  NodeId id_;
  const Node& node_;
  llvm::function_ref<void(size_t)> writeInput_;
  llvm::function_ref<void(uint32_t)> writeTarget_;
};

}  // namespace

llvm::SmallVector<std::string_view, kStateBitCount> flagNames(StateMask mask) {
  llvm::SmallVector<std::string_view, kStateBitCount> names;
  for (unsigned bit = 0; bit < kStateBitCount; ++bit) {
    if ((mask & (1U << bit)) != 0) names.push_back(kStateBitNames[bit]);
  }
  return names;
}

void writeInstruction(std::string& out, const Module& module, const Function& function, NodeId id,
                      llvm::function_ref<void(size_t)> writeInput,
                      llvm::function_ref<void(uint32_t)> writeTarget) {
  InstructionWriter(out, module, function, id, writeInput, writeTarget).run();
}

void forEachWrittenInput(const Module& module, const Function& function, NodeId id,
                         llvm::function_ref<void(NodeId)> visit) {
  const llvm::ArrayRef<NodeId> inputs = function.inputs(id);
  if (isMultiway(function[id].op)) return visit(inputs.front());
  const llvm::ArrayRef<NodeId> state = stateOperands(module, function, id);
  llvm::for_each(inputs.drop_back(state.size()), visit);
  for (const FrameState& frame : framesIn(function, state)) llvm::for_each(frame.values, visit);
}

void writeFunctionHeader(std::string& out, const Function& function,
                         llvm::function_ref<void(NodeId)> writeParameter) {
  append(out, "func @", spelling(function.name(), NamePlace::AfterSigil), "(");
  std::string_view separator;
  for (const NodeId parameter : function[Function::kEntry].phis) {
    out += std::exchange(separator, ", ");
    writeParameter(parameter);
  }
  out += ')';
  if (function.resultType() != Type::Void) append(out, " -> ", typeName(function.resultType()));
  if (function.isPrivate) out += " private";
  if (function.prefersInline) out += " inline";
  if (function.noInline) out += " noinline";
  if (function.stage != Stage::Source) {
    append(out, " stage(", nameIn(kStageNames, function.stage), ")");
  }
  out += " {\n";
}

}  // namespace weir::text
