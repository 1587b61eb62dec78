#include "ir/text/printer.h"

#include <iterator>

#include <fmt/format.h>
#include <llvm/ADT/StringMap.h>

#include "ir/analysis/frequencies.h"
#include "ir/analysis/schedule.h"
#include "ir/graph/gc_model.h"
#include "ir/graph/signature.h"
#include "ir/name_table.h"
#include "ir/text/instruction_writer.h"
#include "ir/text/literal.h"

namespace weir {
namespace {

/// Gives each id a distinct name. The first to want a name keeps it; the others get a number.
template <typename Id>
class UniqueNames {
 public:
  UniqueNames(size_t count, std::string_view anonymous) : names_(count), anonymous_(anonymous) {}

  void request(Id id, std::string_view wanted) {
    if (wanted.empty()) {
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

  std::string_view operator[](Id id) const { return names_[id]; }

 private:
  IdVector<Id, std::string_view> names_;
  std::string_view anonymous_;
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
        values_(function_.nodeCount(), ""),
        labels_(function_.regionCount(), "b") {}

  void run() {
    chooseNames();
    text::writeFunctionHeader(out_, function_, [this](NodeId id) { writeParameter(id); });
    for (const RegionId region : cfg_.order()) {
      out_ += labels_[region];
      if (region != Function::kEntry) {
        writeList(function_[region].phis, [this](NodeId phi) { writeParameter(phi); });
      }
      out_ += ":\n";
      if (region == Function::kEntry) {
        for (const NodeId id : ubiquitous_) writeLine(id);
      }
      for (const NodeId id : schedule_.nodesIn(region)) writeLine(id);
    }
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
        llvm::for_each(function_.inputs(id), noteInput);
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
      out_ += values_[id];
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
        if (signature.literalType(i, signature.genericType(known)) != type) {
          fmt::format_to(std::back_inserter(out_), "const.{} ", typeName(type));
          known[i] = type;
        }
      }
      writeValue(inputs[i]);
    };
    const auto writeTarget = [&](uint32_t i) {
      out_ += labels_[function_[node.control].successors[i].region];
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
  fmt::format_to(std::back_inserter(out), "struct {} {{", type.name);
  std::string_view separator = " ";
  for (const FieldId id : type.fields) {
    const Field& field = module[id];
    fmt::format_to(std::back_inserter(out), "{}{}: {}", std::exchange(separator, ", "), field.name,
                   typeName(field.type));
    if (field.hasExactOffset) fmt::format_to(std::back_inserter(out), " at {}", field.offset);
  }
  out += " }\n";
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

std::string printFunction(const Module& module, const Function& function) {
  std::string out;
  FunctionPrinter(out, module, function).run();
  return out;
}

std::string printModule(const Module& module) {
  std::vector<FunctionId> all;
  for (const FunctionId id : module.functionIds()) all.push_back(id);
  return printModule(module, all);
}

std::string printModule(const Module& module, llvm::ArrayRef<FunctionId> functions) {
  std::string out;
  if (llvm::any_of(functions, [&](FunctionId id) { return module[id].stage > Stage::Polled; })) {
    out = fmt::format("model {} {}\n", module.model().name,
                      nameIn(kRefModeNames, module.model().refs.mode));
  }
  for (const StructType& type : module.structs()) writeStruct(out, module, type);
  for (const FunctionId id : functions) {
    if (!out.empty()) out += '\n';
    FunctionPrinter(out, module, module[id]).run();
  }
  return out;
}

}  // namespace weir
