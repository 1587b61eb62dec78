#include "ir/text/instruction_writer.h"

#include <iterator>

#include <fmt/format.h>

#include "ir/graph/gc_model.h"
#include "ir/name_table.h"
#include "ir/text/literal.h"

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
    case Suffix::Result: append(out, ".", typeName(node.type)); break;
    case Suffix::Storage: append(out, ".", typeName(node.storage)); break;
    case Suffix::Condition: append(out, ".", nameIn(kConditionNames, node.condition())); break;
    case Suffix::Barrier: append(out, ".", module.model().barrierOf(node).name); break;
  }
}

void writeMask(std::string& out, const Node& node) {
  std::string_view separator = node.inputCount == 0 ? " " : ", ";
  for (unsigned bit = 0; bit < kStateBitCount; ++bit) {
    if ((node.mask() & (1U << bit)) == 0) continue;
    append(out, std::exchange(separator, "|"), kStateBitNames[bit]);
  }
}

void writeAddress(std::string& out, const Node& node, llvm::function_ref<void(size_t)> writeInput) {
  out += " [";
  writeInput(0);
  if (node.hasRawIndex()) {
    out += " + ";
    writeInput(node.rawIndexPosition());
    fmt::format_to(std::back_inserter(out), "*{}", 1U << node.indexShift());
  }
  if (node.immediate != 0) fmt::format_to(std::back_inserter(out), " + {}", node.immediate);
  out += ']';
}

void writeAttributes(std::string& out, const Node& node) {
  if (hasEffect(node.op, OpInfo::kChecked) && !node.isChecked()) out += ", unchecked";
  if (node.isUnzeroed()) out += ", unzeroed";
  if (node.isLeafCall()) out += ", leaf";
  if (node.isBounded()) out += ", bounded";
  if (node.op == Op::Barrier && node.guard() != Guard::Flag) {
    out += node.guard() == Guard::State ? ", combined" : ", unguarded";
  }
  if (node.op == Op::Branch && node.hasStatedProbability()) {
    fmt::format_to(std::back_inserter(out), ", probability {}", node.probability());
  }
}

}  // namespace

void writeInstruction(std::string& out, const Module& module, const Function& function, NodeId id,
                      llvm::function_ref<void(size_t)> writeInput,
                      llvm::function_ref<void(uint32_t)> writeTarget) {
  const Node& node = function[id];
  const auto writeInputs = [&](size_t first, size_t end, std::string_view separator) {
    for (size_t i = first; i < end; ++i) {
      out += std::exchange(separator, ", ");
      writeInput(i);
    }
  };
  writeOpcode(out, module, node);
  switch (const Subject subject = infoOf(node.op).subject) {
    case Subject::Callee:
    case Subject::Entry:
      if (subject == Subject::Callee) append(out, " @", module[node.callee()].name(), "(");
      if (subject == Subject::Entry) append(out, " ", module.model().entryOf(node).name, "(");
      writeInputs(0, node.inputCount, "");
      out += ')';
      break;
    case Subject::Address:
      writeAddress(out, node, writeInput);
      writeInputs(1, node.rawIndexPosition(), ", ");
      break;
    default:
      if (subject == Subject::Struct) append(out, " ", module[node.structId()].name);
      if (subject == Subject::Field) {
        const Field& field = module[node.field()];
        append(out, " ", module[field.owner].name, ".", field.name);
      }
      writeInputs(0, node.inputCount, " ");
      if (subject == Subject::Mask) writeMask(out, node);
  }
  if (node.op == Op::Const) append(out, " ", formatLiteral(node.type, node.immediate));
  if (isTerminator(node.op)) {
    for (uint32_t i = 0; i < function[node.control].successors.size(); ++i) {
      out += node.inputCount + i == 0 ? " " : ", ";
      writeTarget(i);
    }
  }
  writeAttributes(out, node);
}

void writeFunctionHeader(std::string& out, const Function& function,
                         llvm::function_ref<void(NodeId)> writeParameter) {
  append(out, "func @", function.name(), "(");
  std::string_view separator;
  for (const NodeId parameter : function[Function::kEntry].phis) {
    out += std::exchange(separator, ", ");
    writeParameter(parameter);
  }
  out += ')';
  if (function.resultType() != Type::Void) append(out, " -> ", typeName(function.resultType()));
  if (function.noInline) out += " noinline";
  if (function.stage != Stage::Source) {
    append(out, " stage(", nameIn(kStageNames, function.stage), ")");
  }
  out += " {\n";
}

}  // namespace weir::text
