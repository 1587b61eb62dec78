#include "ir/text/printer.h"

#include <iterator>

#include <fmt/format.h>
#include <llvm/ADT/StringMap.h>

#include "ir/analysis/frequencies.h"
#include "ir/analysis/schedule.h"
#include "ir/graph/gc_model.h"
#include "ir/graph/signature.h"
#include "ir/limits.h"
#include "ir/name_table.h"
#include "ir/text/instruction_writer.h"
#include "ir/text/literal.h"
#include "ir/text/name.h"

namespace weir {
namespace {

using text::NamePlace;

// Leaves room for the number that makes a name unique.
constexpr size_t kLongestLocalName = limits::kNameBytes / 2;

/// Gives each id a distinct name. The first to want a name keeps it; the others get a number.
template <typename Id>
class UniqueNames {
 public:
  UniqueNames(size_t count, std::string_view anonymous, NamePlace place)
      : names_(count), anonymous_(anonymous), place_(place) {}

  void request(Id id, std::string_view wanted) {
    if (wanted.empty() || wanted.size() > kLongestLocalName) {
      deferred_.push_back({id, nullptr});
    } else if (const auto [entry, isNew] = taken_.try_emplace(wanted, 0); isNew) {
      names_[id] = entry->first();
    } else {
      deferred_.push_back({id, &*entry});
    }
  }

  void finish() {
    uint32_t nextAnonymous = 0;
    for (const auto& [id, base] : deferred_) {
      while (names_[id].empty()) {
        const std::string name =
            base == nullptr ? fmt::format("{}{}", anonymous_, nextAnonymous++)
                            : fmt::format("{}.{}", std::string_view(base->first()), ++base->second);
        if (const auto [entry, isNew] = taken_.try_emplace(name, 0); isNew) {
          names_[id] = entry->first();
        }
      }
    }
  }

  void append(std::string& out, Id id) const { text::appendName(out, names_[id], place_); }

 private:
  IdVector<Id, std::string_view> names_;
  std::string_view anonymous_;
  NamePlace place_;
  llvm::StringMap<uint32_t> taken_;
  std::vector<std::pair<Id, llvm::StringMapEntry<uint32_t>*>> deferred_;
};

class FunctionPrinter {
 public:
  FunctionPrinter(std::string& out, const Module& module, Function function)
      : out_(out),
        module_(module),
        function_(std::move(function)),
        cfg_(function_),
        schedule_(freshSchedule()),
        values_(function_.nodeCount(), "", NamePlace::AfterSigil),
        labels_(function_.regionCount(), "b", NamePlace::Word) {}

  void run(std::vector<TextOrigin>* origins = nullptr) {
    const auto noteOrigin = [&](uint32_t line, RegionId region) {
      if (origins != nullptr) origins->push_back({out_.size(), line, function_[region].version});
    };
    chooseNames();
    text::writeFunctionHeader(out_, function_, [this](NodeId id) { writeParameter(id); });
    for (const RegionId region : cfg_.order()) {
      noteOrigin(0, region);
      labels_.append(out_, region);
      if (region != Function::kEntry) {
        writeList(function_[region].phis, [this](NodeId phi) { writeParameter(phi); });
      }
      out_ += ":\n";
      if (region == Function::kEntry) {
        for (const NodeId id : ubiquitous_) writeLine(id);
      }
      for (const NodeId id : schedule_.nodesIn(region)) {
        noteOrigin(function_[id].line, region);
        writeLine(id);
      }
    }
    noteOrigin(0, Function::kEntry);
    out_ += "}\n";
  }

 private:
  // Carried frequencies are not in the text, so they must not decide where a line goes.
  Schedule freshSchedule() {
    estimateFrequencies(function_, cfg_);
    return {function_, cfg_};
  }

  bool isLiteral(NodeId id) const {
    return function_[id].op == Op::Const && function_[id].name == NameId::None;
  }

  void chooseNames() {
    const auto name = [this](NodeId id) {
      if (function_[id].type != Type::Void)
        values_.request(id, function_.nameOf(function_[id].name));
    };
    std::vector<bool> seen(function_.nodeCount());
    const auto noteInput = [&](NodeId id) {
      if (!isUbiquitous(function_[id].op) || isLiteral(id) || seen[indexOf(id)]) return;
      seen[indexOf(id)] = true;
      ubiquitous_.push_back(id);
      name(id);
    };
    for (const RegionId region : cfg_.order()) {
      labels_.request(region, labelOf(function_, region));
      llvm::for_each(function_[region].phis, name);
      for (const NodeId id : schedule_.nodesIn(region)) {
        text::forEachWrittenInput(module_, function_, id, noteInput);
        name(id);
      }
      for (uint32_t i = 0; i < function_[region].successors.size(); ++i) {
        llvm::for_each(function_.edgeArguments(region, i), noteInput);
      }
    }
    values_.finish();
    labels_.finish();
  }

  void writeList(llvm::ArrayRef<NodeId> items, llvm::function_ref<void(NodeId)> write) {
    if (items.empty()) return;
    std::string_view separator = "(";
    for (const NodeId item : items) {
      out_ += std::exchange(separator, ", ");
      write(item);
    }
    out_ += ')';
  }

  void writeValue(NodeId id) {
    if (isLiteral(id)) {
      out_ += formatLiteral(function_[id].type, function_[id].immediate);
    } else {
      out_ += '%';
      values_.append(out_, id);
    }
  }

  void writeParameter(NodeId id) {
    writeValue(id);
    out_ += ": ";
    out_ += typeName(function_[id].type);
  }

  void writeLine(NodeId id) {
    const Node& node = function_[id];
    out_ += "  ";
    if (node.type != Type::Void) {
      writeValue(id);
      out_ += " = ";
    }
    const llvm::ArrayRef<NodeId> inputs = std::as_const(function_).inputs(id);
    llvm::SmallVector<Type, 4> known;  // The operand types that a reader can tell so far.
    for (const NodeId input : inputs) {
      known.push_back(isLiteral(input) ? Type::Void : function_[input].type);
    }
    const auto writeInput = [&](size_t i) {
      if (const Type type = function_[inputs[i]].type; isLiteral(inputs[i])) {
        const Signature signature(module_, function_, node);
        // Only the first few operands can be generic, and a frame may have very many.
        const Type generic =
            signature.genericType(llvm::ArrayRef(known).take_front(Node::kInlineInputs));
        if (signature.literalType(i, generic) != type) {
          fmt::format_to(std::back_inserter(out_), "const.{} ", typeName(type));
          known[i] = type;
        }
      }
      writeValue(inputs[i]);
    };
    const auto writeTarget = [&](uint32_t i) {
      labels_.append(out_, function_[node.control].successors[i].region);
      writeList(function_.edgeArguments(node.control, i), [this](NodeId a) { writeValue(a); });
    };
    text::writeInstruction(out_, module_, function_, id, writeInput, writeTarget);
    out_ += '\n';
  }

  std::string& out_;
  const Module& module_;
  Function function_;
  Cfg cfg_;
  Schedule schedule_;
  UniqueNames<NodeId> values_;
  UniqueNames<RegionId> labels_;
  std::vector<NodeId> ubiquitous_;
};

void writeStruct(std::string& out, const Module& module, const StructType& type) {
  constexpr size_t kFieldsInLine = 16;
  out += "struct " + text::spelling(type.name, NamePlace::Word);
  llvm::ArrayRef<FieldId> own = type.fields;
  if (type.parent) {
    out += " : " + text::spelling(module[*type.parent].name, NamePlace::Word);
    own = own.drop_front(module[*type.parent].fields.size());
  }
  if (type.hasExactTag) fmt::format_to(std::back_inserter(out), " tag {:#x}", type.tag);
  out += " {";
  const bool spansLines = own.size() > kFieldsInLine;
  for (const FieldId id : own) {
    const Field& field = module[id];
    fmt::format_to(std::back_inserter(out), "{}{}{}: {}", id == own.front() ? "" : ",",
                   spansLines ? "\n  " : " ", text::spelling(field.name, NamePlace::Field),
                   typeName(field.type));
    if (field.hasExactOffset) fmt::format_to(std::back_inserter(out), " at {}", field.offset);
  }
  out += spansLines ? "\n}\n" : " }\n";
}

void writeSymbol(std::string& out, const Symbol& symbol) {
  const std::string name = text::spelling(symbol.name, NamePlace::AfterSigil);
  if (symbol.kind != Symbol::Kind::Function) {
    fmt::format_to(std::back_inserter(out), "global @{}: {}{}\n", name, typeName(symbol.type),
                   symbol.kind == Symbol::Kind::Constant ? " const" : "");
    return;
  }
  fmt::format_to(std::back_inserter(out), "extern @{}({})", name,
                 fmt::join(llvm::map_range(symbol.parameterTypes, typeName), ", "));
  if (symbol.type != Type::Void) out.append(" -> ").append(typeName(symbol.type));
  out += symbol.isLeaf ? " leaf\n" : "\n";
}

}  // namespace

std::string labelOf(const Function& function, RegionId region) {
  std::string label(function.nameOf(function[region].name));
  if (label.empty() && region == Function::kEntry) return "entry";
  if (function[region].version != Version::Shared) {
    if (!label.empty()) label += '.';
    label += nameIn(kVersionNames, function[region].version);
  }
  return label;
}

std::string printFunction(const Module& module, const Function& function,
                          std::vector<TextOrigin>* origins) {
  std::string out;
  FunctionPrinter(out, module, function).run(origins);
  return out;
}

std::string printModule(const Module& module) {
  std::vector<FunctionId> all;
  for (const FunctionId id : module.functionIds()) {
    if (!module[id].isDropped) all.push_back(id);
  }
  return printModule(module, all);
}

std::string printModule(const Module& module, llvm::ArrayRef<FunctionId> functions) {
  std::string out;
  if (llvm::any_of(functions, [&](FunctionId id) { return module[id].stage > Stage::Polled; })) {
    out = fmt::format("model {} {}\n", text::spelling(module.model().name, NamePlace::Word),
                      nameIn(kRefModeNames, module.model().refs.mode));
  }
  for (const StructType& type : module.structs()) writeStruct(out, module, type);
  for (const Symbol& symbol : module.symbols()) writeSymbol(out, symbol);
  for (const FunctionId id : functions) {
    if (!out.empty()) out += '\n';
    FunctionPrinter(out, module, module[id]).run();
  }
  return out;
}

}  // namespace weir
