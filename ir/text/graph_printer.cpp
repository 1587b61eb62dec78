#include <iterator>

#include <fmt/format.h>

#include "ir/analysis/schedule.h"
#include "ir/text/instruction_writer.h"
#include "ir/text/printer.h"

namespace weir {
namespace {

class GraphPrinter {
 public:
  GraphPrinter(std::string& out, const Module& module, const Function& function)
      : out_(out), module_(module), function_(function) {}

  void run() {
    const Cfg cfg(function_);
    const Schedule schedule(function_, cfg);
    text::writeFunctionHeader(out_, function_, [this](NodeId id) { write("n{}", indexOf(id)); });
    for (const RegionId id : cfg.order()) {
      const Region& region = function_[id];
      write("  r{} = region  control(", indexOf(id));
      std::string_view separator;
      for (const Edge edge : region.predecessors) {
        write("{}n{}.{}", std::exchange(separator, ", "), indexOf(function_[edge.region].last),
              edge.index);
      }
      write(")  ; {}\n", labelOf(function_, id));
      for (const NodeId phi : region.phis) writeNode(phi);
      for (const NodeId pinned : function_.chain(id)) writeNode(pinned);
    }
    out_ += "  ; floating\n";
    for (const NodeId id : function_.nodeIds()) {
      if (!isPinned(function_[id].op) && schedule.useCount(id) != 0) writeNode(id);
    }
    out_ += "}\n";
  }

 private:
  template <typename... Arguments>
  void write(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(out_), format, std::forward<Arguments>(arguments)...);
  }

  void writeNode(NodeId id) {
    const Node& node = function_[id];
    write("  n{}: {} = ", indexOf(id), typeName(node.type));
    text::writeInstruction(
        out_, module_, function_, id,
        [&](size_t i) { write("n{}", indexOf(function_.inputs(id)[i])); },
        [&](uint32_t i) { write("r{}", indexOf(function_[node.control].successors[i].region)); });
    if (isPinned(node.op)) write("  control(r{})", indexOf(node.control));
    if (node.effect != NodeId::None) {
      write(" effect(n{})", indexOf(node.effect));
    } else if (isPinned(node.op) && function_[node.control].first == id) {
      write(" effect(r{})", indexOf(node.control));
    }
    if (node.name != NameId::None) write("  ; %{}", function_.nameOf(node.name));
    out_ += '\n';
  }

  std::string& out_;
  const Module& module_;
  const Function& function_;
};

}  // namespace

std::string printGraph(const Module& module) {
  std::string out;
  for (const Function& function : module.functions()) {
    if (function.isDropped) continue;
    if (!out.empty()) out += '\n';
    GraphPrinter(out, module, function).run();
  }
  return out;
}

}  // namespace weir
