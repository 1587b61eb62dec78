// Delta debugging on the graph. Each kind of edit is tried on many places at once, then on ever
// fewer. The program is printed and parsed between steps, which drops the values that became
// unused. Whole functions and declarations are dropped from the text.
#include "tools/shrink/shrink.h"

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_set>
#include <vector>

#include <llvm/ADT/StringExtras.h>

#include "ir/analysis/cfg.h"
#include "ir/analysis/verifier.h"
#include "ir/graph/builder.h"
#include "ir/graph/multiway.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

namespace weir {
namespace {

void replace(Function& function, NodeId id, NodeId replacement) {
  if (function[id].op == Op::Phi) llvm::erase(function[function[id].control].phis, id);
  function.replace(id, replacement);
}

// An edit returns false, and changes nothing, where it does not apply.

bool isReplaceable(const Node& node) {
  return node.op != Op::Param && !isUbiquitous(node.op) && !isTerminator(node.op);
}

bool dropEffect(Function& function, NodeId id) {
  if (!isReplaceable(function[id]) || function[id].type != Type::Void) return false;
  function.remove(id);
  return true;
}

template <int kValue>
bool useConstant(Function& function, NodeId id) {
  const Type type = function[id].type;
  if (!isReplaceable(function[id]) || type == Type::Void) return false;
  if (kValue != 0 && !isInteger(type)) return false;
  replace(function, id, Builder(function).constant(type, kValue));
  return true;
}

template <size_t kInput>
bool useInput(Function& function, NodeId id) {
  if (!isReplaceable(function[id]) || kInput >= function[id].inputCount) return false;
  const NodeId input = function.resolve(function.inputs(id)[kInput]);
  if (input == id || function[input].type != function[id].type) return false;
  replace(function, id, input);
  return true;
}

void dropEdgesBut(Function& function, RegionId region, std::optional<uint32_t> kept) {
  for (auto edge = static_cast<uint32_t>(function[region].successors.size()); edge-- > 0;) {
    if (edge != kept) function.removeEdge(region, edge);
  }
}

/// Counts from the last edge, which is a switch's default.
template <uint32_t kFromLast>
bool keepEdge(Function& function, NodeId id) {
  if (function[id].op != Op::Branch && !isMultiway(function[id].op)) return false;
  const RegionId region = function[id].control;
  const auto edges = static_cast<uint32_t>(function[region].successors.size());
  if (kFromLast >= edges) return false;
  dropEdgesBut(function, region, edges - 1 - kFromLast);
  function.remove(id);
  function.link(function.addNode({.op = Op::Jump}), region);
  return true;
}

bool dropFirstCase(Function& function, NodeId id) {
  if (function[id].op != Op::Switch) return false;
  const Multiway multiway(function, id);
  if (multiway.cases.size() < 2) return false;
  llvm::SmallVector<NodeId, 16> inputs = {multiway.value};
  llvm::append_range(inputs, multiway.cases.drop_front());
  function.removeEdge(function[id].control, 0);
  function[id].variant = 0;  // Its probabilities go too.
  function.setInputs(id, inputs);
  return true;
}

bool stopCatching(Function& function, NodeId id) {
  if (!function[id].catches()) return false;
  function[id].variant ^= Node::kCatches;
  const NodeId next = function[id].next;
  if (function[next].op == Op::Caught) useConstant<0>(function, next);
  return true;
}

bool joinBlocks(Function& function, NodeId id) {
  if (function[id].op != Op::Jump) return false;
  const RegionId region = function[id].control;
  const Region& next = function[function[region].successors[0].region];
  if (next.predecessors.size() != 1 || !next.phis.empty()) return false;
  function.mergeSuccessorInto(region);
  return true;
}

bool returnEarly(Function& function, NodeId id) {
  const Op op = function[id].op;
  if (!isTerminator(op) || op == Op::Return) return false;
  const RegionId region = function[id].control;
  dropEdgesBut(function, region, std::nullopt);
  function.remove(id);
  Builder builder(function);
  builder.appendTo(region);
  llvm::SmallVector<NodeId, 1> result;
  if (function.resultType() != Type::Void) result = {builder.constant(function.resultType(), 0)};
  builder.emit({.op = Op::Return}, result);
  return true;
}

using Edit = bool (*)(Function&, NodeId);
constexpr std::array<Edit, 13> kEdits = {returnEarly, dropEffect,   keepEdge<0>,    keepEdge<1>,
                                         keepEdge<2>, stopCatching, useConstant<0>, useInput<0>,
                                         useInput<1>, useInput<2>,  useConstant<1>, dropFirstCase,
                                         joinBlocks};

/// The functions and the declarations of printed text, each of which starts at the margin.
std::vector<llvm::StringRef> splitAtTopLevel(llvm::StringRef text) {
  std::vector<llvm::StringRef> items;
  while (!(text = text.ltrim()).empty()) {
    const llvm::StringRef line = text.take_front(text.find('\n'));
    const size_t end = text.find('\n', line.ends_with("{") ? text.find("\n}") + 1 : 0);
    items.push_back(text.take_front(end));
    text = text.substr(end);
  }
  return items;
}

class Shrinker {
 public:
  Shrinker(const GcModel& model, std::string program,
           llvm::function_ref<bool(const std::string&)> stillFails, std::string_view frozen)
      : model_(model), best_(std::move(program)), stillFails_(stillFails), frozen_(frozen) {}

  std::string run() {
    for (std::string before; before != best_;) {
      before = best_;
      for (const size_t count : {64, 8, 1}) dropItems(count);
      for (const Edit edit : kEdits) {
        for (size_t count = 256; count > 0; count /= 4) sweep(edit, count);
      }
    }
    return best_;
  }

 private:
  void dropItems(size_t count) {
    const std::string text = printModule(*parseModule(model_, best_));
    std::vector<llvm::StringRef> items = splitAtTopLevel(text);
    for (size_t end = items.size(); end >= count; end -= count) {
      std::vector<llvm::StringRef> rest = items;
      rest.erase(rest.begin() + static_cast<ptrdiff_t>(end - count),
                 rest.begin() + static_cast<ptrdiff_t>(end));
      absl::StatusOr<Module> module = parseModule(model_, llvm::join(rest, "\n") + "\n");
      if (!module.ok() || (!frozen_.empty() && !module->findFunction(frozen_))) continue;
      if (adopt(*module)) items = std::move(rest);
    }
  }

  void sweep(Edit edit, size_t count) {
    for (size_t skipped = 0;;) {
      Module module = *parseModule(model_, best_);
      if (applyTo(module, edit, skipped, count) < (count + 3) / 4) return;
      if (!adopt(module)) skipped += count;
    }
  }

  /// Edits `count` places after the first `skipped`, from the end, and says how many it found.
  size_t applyTo(Module& module, Edit edit, size_t skipped, size_t count) const {
    size_t edited = 0;
    for (Function& function : llvm::reverse(module.functions())) {
      if (function.name() == frozen_) continue;
      Function scratch = function;
      for (uint32_t index = function.nodeCount() - 1; index > 0 && edited < count; --index) {
        const auto id = static_cast<NodeId>(index);
        Function& target = skipped > 0 ? scratch : function;
        if (target[id].op <= Op::Forward || !edit(target, id)) continue;
        if (skipped > 0) {
          --skipped;
        } else {
          ++edited;
        }
      }
    }
    return edited;
  }

  bool adopt(Module& module) {
    for (Function& function : module.functions()) {
      function.resolveForwarding();
      const Cfg cfg(function);
      for (const RegionId region : function.regionIds()) {
        if (!function[region].isRemoved() && !cfg.isReachable(region)) {
          function.removeRegion(region);
        }
      }
      if (!verify(module, function).ok()) return false;
    }
    std::string text = printModule(module);
    if (text == best_ || !tried_.insert(std::hash<std::string>()(text)).second) return false;
    if (!parseModule(model_, text).ok() || !stillFails_(text)) return false;
    best_ = std::move(text);
    return true;
  }

  const GcModel& model_;
  std::string best_;
  std::unordered_set<size_t> tried_;  // Different edits often give the same text.
  llvm::function_ref<bool(const std::string&)> stillFails_;
  std::string_view frozen_;
};

}  // namespace

std::string shrink(const GcModel& model, const std::string& program,
                   llvm::function_ref<bool(const std::string&)> stillFails,
                   std::string_view frozen) {
  return Shrinker(model, program, stillFails, frozen).run();
}

}  // namespace weir
