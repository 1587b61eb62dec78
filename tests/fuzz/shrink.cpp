// Delta debugging on the graph. Each kind of edit is tried on many places at once, then on ever
// fewer. The program is printed and parsed between steps, which drops whatever became unused.
#include "tests/fuzz/shrink.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "ir/analysis/callees.h"
#include "ir/analysis/cfg.h"
#include "ir/analysis/verifier.h"
#include "ir/graph/builder.h"
#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"

namespace weir::fuzz {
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

template <uint32_t kDropped>
bool dropEdge(Function& function, NodeId id) {
  if (function[id].op != Op::Branch) return false;
  const RegionId region = function[id].control;
  function.removeEdge(region, kDropped);
  function.remove(id);
  function.link(function.addNode({.op = Op::Jump}), region);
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
  if (function[id].op != Op::Branch) return false;
  const RegionId region = function[id].control;
  function.removeEdge(region, 1);
  function.removeEdge(region, 0);
  function.remove(id);
  Builder builder(function);
  builder.appendTo(region);
  llvm::SmallVector<NodeId, 1> result;
  if (function.resultType() != Type::Void) result = {builder.constant(function.resultType(), 0)};
  builder.emit({.op = Op::Return}, result);
  return true;
}

using Edit = bool (*)(Function&, NodeId);
constexpr std::array<Edit, 10> kEdits = {returnEarly,    dropEffect,  dropEdge<0>, dropEdge<1>,
                                         useConstant<0>, useInput<0>, useInput<1>, useInput<2>,
                                         useConstant<1>, joinBlocks};

class Shrinker {
 public:
  Shrinker(std::string program, llvm::function_ref<bool(const std::string&)> stillFails)
      : best_(std::move(program)), stillFails_(stillFails) {}

  std::string run() {
    for (std::string before; before != best_;) {
      before = best_;
      for (const Edit edit : kEdits) {
        for (size_t count = 256; count > 0; count /= 4) sweep(edit, count);
      }
    }
    return best_;
  }

 private:
  void sweep(Edit edit, size_t count) {
    for (size_t skipped = 0;;) {
      Module module = *parseModule(*model_, best_);
      if (applyTo(module, edit, skipped, count) < (count + 3) / 4) return;
      if (!adopt(module)) skipped += count;
    }
  }

  /// Edits `count` places after the first `skipped`, from the end, and says how many it found.
  static size_t applyTo(Module& module, Edit edit, size_t skipped, size_t count) {
    size_t edited = 0;
    for (Function& function : llvm::reverse(module.functions())) {
      if (function.name() == "main") continue;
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
    const FunctionId main = module.findFunction("main").value_or(FunctionId{});
    std::string text = printModule(module, withCallees(module, main));
    if (text == best_ || !parseModule(*model_, text).ok() || !stillFails_(text)) return false;
    best_ = std::move(text);
    return true;
  }

  std::unique_ptr<GcModel> model_ = preset::createModel({});
  std::string best_;
  llvm::function_ref<bool(const std::string&)> stillFails_;
};

}  // namespace

std::string shrink(const std::string& program,
                   llvm::function_ref<bool(const std::string&)> stillFails) {
  return Shrinker(program, stillFails).run();
}

}  // namespace weir::fuzz
