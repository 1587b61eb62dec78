#include "tools/optdriver/views/dot.h"

#include <iterator>

#include <fmt/format.h>

#include "ir/analysis/schedule.h"
#include "ir/text/instruction_writer.h"
#include "ir/text/literal.h"
#include "ir/text/printer.h"

namespace weir::optdriver {
namespace {

constexpr std::string_view kControl = R"(class="control", color="#c0392b", penwidth=2, weight=8)";
constexpr std::string_view kEffect = R"(class="effect", color="#2866c8", style=dashed, weight=8)";
constexpr std::string_view kData = R"(class="data", arrowsize=0.6)";

// Graphviz reads escapes after a backslash and entities after an ampersand, and wants UTF-8.
std::string quoted(std::string_view text) {
  std::string out = "\"";
  for (const char each : text) {
    const auto byte = static_cast<unsigned char>(each);
    if (byte < ' ' || byte > '~') {
      out += fmt::format("\\\\x{:02x}", byte);
    } else if (each == '&') {
      out += "&amp;";
    } else {
      if (each == '"' || each == '\\') out += '\\';
      out += each;
    }
  }
  return out + '"';
}

std::string_view colourOf(Version version) {
  if (version == Version::Shared) return "#eeeeee";
  return version == Version::Idle ? "#d8f0d8" : "#fde3c8";
}

class FunctionDrawing {
 public:
  FunctionDrawing(std::string& out, const Module& module, FunctionId id)
      : out_(out), module_(module), function_(module[id]), number_(indexOf(id)) {}

  void run() {
    const Cfg cfg(function_);
    const Schedule schedule(function_, cfg);
    write("  subgraph cluster_{} {{\n    label={};\n", number_, quoted("@" + function_.name()));
    for (const RegionId region : cfg.order()) drawRegion(cfg, region);
    for (const NodeId id : function_.nodeIds()) {
      const Op op = function_[id].op;
      if (!isPinned(op) && op != Op::Const && schedule.useCount(id) != 0)
        drawNode(id, "shape=ellipse");
    }
    out_ += "  }\n";
  }

 private:
  template <typename... Arguments>
  void write(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(out_), format, std::forward<Arguments>(arguments)...);
  }
  std::string idOf(NodeId id) const { return fmt::format("f{}n{}", number_, indexOf(id)); }
  std::string idOf(RegionId id) const { return fmt::format("f{}r{}", number_, indexOf(id)); }

  // A pinned node hangs from its region by the chain of effects, and takes the region's colour.
  void drawRegion(const Cfg& cfg, RegionId id) {
    const Region& region = function_[id];
    const std::string fill =
        fmt::format("style=filled, fillcolor=\"{}\"", colourOf(region.version));
    write("    {} [label={}, shape=house, color=\"#c0392b\", {}];\n", idOf(id),
          quoted(fmt::format("r{} {}", indexOf(id), labelOf(function_, id))), fill);
    for (const NodeId phi : region.phis) {
      drawNode(phi, "shape=ellipse, " + fill);
      write("    {} -> {} [{}, penwidth=1, weight=2];\n", idOf(id), idOf(phi), kControl);
    }
    for (const NodeId pinned : function_.chain(id)) {
      drawNode(pinned, "shape=box, " + fill);
      const NodeId before = function_[pinned].effect;
      write("    {} -> {} [{}];\n", before == NodeId::None ? idOf(id) : idOf(before), idOf(pinned),
            kEffect);
    }
    for (const Edge edge : region.successors) {
      write("    {} -> {} [{}, constraint={}];\n", idOf(region.last), idOf(edge.region), kControl,
            !cfg.isBackEdge(id, edge.region));
    }
  }

  // Constants are written where they are used, as edges from them would cross everything.
  void drawNode(NodeId id, std::string_view style) {
    const Node& node = function_[id];
    std::string label;
    if (node.type != Type::Void) label = nameOf(id) + " = ";
    text::writeInstruction(
        label, module_, function_, id, [&](size_t i) { label += nameOf(function_.inputs(id)[i]); },
        [&](uint32_t i) {
          label += fmt::format("r{}", indexOf(function_[node.control].successors[i].region));
        });
    write("    {} [label={}, {}];\n", idOf(id), quoted(label), style);
    for (const NodeId input : function_.inputs(id)) {
      if (function_[input].op == Op::Const) continue;
      write("    {} -> {} [{}, constraint={}];\n", idOf(input), idOf(id), kData,
            node.op != Op::Phi);
    }
  }

  std::string nameOf(NodeId id) const {
    const Node& node = function_[id];
    if (node.op == Op::Const) return formatLiteral(node.type, node.immediate);
    return node.name == NameId::None ? fmt::format("n{}", indexOf(id))
                                     : fmt::format("%{}", function_.nameOf(node.name));
  }

  std::string& out_;
  const Module& module_;
  const Function& function_;
  uint32_t number_;
};

}  // namespace

std::string drawGraph(const Module& module) {
  std::string out =
      "digraph weir {\n  fontname=monospace;\n  node [fontname=monospace, fontsize=10];\n";
  for (const FunctionId id : module.functionIds()) {
    if (!module[id].isDropped) FunctionDrawing(out, module, id).run();
  }
  return out + "}\n";
}

}  // namespace weir::optdriver
