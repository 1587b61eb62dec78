#include "ir/model/bodies.h"

#include <fmt/format.h>

#include "ir/analysis/frequencies.h"
#include "ir/analysis/verifier.h"
#include "ir/edit/inliner.h"
#include "ir/limits.h"
#include "ir/model/model_error.h"
#include "ir/suggestion.h"

namespace weir::model {
namespace {

[[noreturn]] void fail(const Function& body, uint32_t line, std::string message) {
  throw Error{partName("body", body.name()), std::move(message), line};
}

/// Why a body cannot hold `node`, or nothing.
std::string_view objectionTo(const Function& body, const Node& node) {
  if (isDivision(node.op)) return node.isChecked() ? " without ', unchecked'" : "";
  if (node.op == Op::Cmp && isReference(body[node.in[0]].type) &&
      body[node.in[0]].op != Op::Const && body[node.in[1]].op != Op::Const) {
    return " of two objects; 'same' compares their bits";
  }
  if (node.op == Op::Call) {
    return node.catches() ? " that catches" : "";
  }
  if (isCall(node.op) || isMultiway(node.op) || node.op == Op::FunctionAddress ||
      (leavesFunction(node.op) && node.op != Op::Return)) {
    return "; it can only branch, return, and call other bodies and runtime entries";
  }
  if (lastStageOf(node) != Stage::Expanded && isPinned(node.op)) {
    return "; it works on raw memory";
  }
  return {};
}

class Flattener {
 public:
  explicit Flattener(Module& bodies) : bodies_(bodies), progress_(bodies.functions().size()) {}

  // The limit on the number of bodies bounds this recursion.
  void flatten(FunctionId id) {
    if (progress_[id] == Progress::Done) return;
    progress_[id] = Progress::Open;
    Function& body = bodies_[id];
    ensureFrequencies(body);
    Builder builder(body);
    for (const NodeId site : body.nodeIds()) {
      if (body[site].op != Op::Call) continue;
      const FunctionId callee = body[site].callee();
      if (progress_[callee] == Progress::Open) {
        fail(body, body[site].line,
             fmt::format("this call of @{} is recursive", bodies_[callee].name()));
      }
      flatten(callee);
      const llvm::SmallVector<NodeId, 4> arguments(body.inputs(site));
      replaceSite(body, site, inlineBefore(builder, site, bodies_[callee], arguments));
      checkSize(body);
    }
    checkSize(body);
    body.resolveForwarding();
    progress_[id] = Progress::Done;
  }

 private:
  enum class Progress : uint8_t { Unseen, Open, Done };

  static void checkSize(const Function& body) {
    if (body.nodeCount() <= limits::kBodyNodes) return;
    fail(body, body.line,
         fmt::format("with its callees, it has more than the limit of {} nodes",
                     limits::kBodyNodes));
  }

  Module& bodies_;
  IdVector<FunctionId, Progress> progress_;
};

std::string spell(llvm::ArrayRef<Type> parameters, Type result) {
  return fmt::format("({}){}{}", fmt::join(llvm::map_range(parameters, typeName), ", "),
                     result == Type::Void ? "" : " -> ",
                     result == Type::Void ? "" : typeName(result));
}

}  // namespace

void checkInstructions(const Module& bodies) {
  if (bodies.functions().size() > limits::kModelItems) {
    throw Error{"model",
                fmt::format("it has more than the limit of {} bodies", limits::kModelItems)};
  }
  for (const Function& body : bodies.functions()) {
    if (body.stage != Stage::Source) fail(body, body.line, "a body has no stage");
    bool returns = false;
    for (const NodeId id : body.nodeIds()) {
      const Node& node = body[id];
      std::string_view objection = objectionTo(body, node);
      if (node.op == Op::Call && node.inputCount > bodies[node.callee()].parameterTypes().size()) {
        objection = " with state";
      }
      if (!objection.empty()) {
        fail(body, node.line,
             fmt::format("a body cannot use '{}'{}", infoOf(node.op).name, objection));
      }
      returns |= node.op == Op::Return;
    }
    if (!returns) fail(body, body.line, "it never returns");
  }
}

void flattenBodies(Module& bodies) {
  Flattener flattener(bodies);
  for (const FunctionId id : bodies.functionIds()) flattener.flatten(id);
}

void forgetSource(Module& bodies) {
  for (Function& body : bodies.functions()) {
    for (const NodeId id : body.nodeIds()) {
      body[id].line = 0;
      body[id].name = NameId::None;
    }
  }
}

FunctionId bodyFor(const GcModel& model, const std::string& part, std::string_view name, Role role,
                   const BodySignature& signature) {
  const std::optional<FunctionId> found = model.bodies.findFunction(name);
  if (!found) {
    throw Error{part, fmt::format("there is no body @{}{}", name,
                                  suggest(name, llvm::map_range(model.bodies.functions(),
                                                                std::mem_fn(&Function::name))))};
  }
  const Function& body = model.bodies[*found];
  if (!llvm::equal(body.parameterTypes(), signature.parameters) ||
      body.resultType() != signature.result) {
    throw Error{
        part,
        fmt::format("@{} must be {}, not {}", name, spell(signature.parameters, signature.result),
                    spell(body.parameterTypes(), body.resultType())),
        body.line};
  }
  for (const NodeId id : body.nodeIds()) {
    const Node& node = body[id];
    if (role == Role::Barrier && model.maySafepoint(node)) {
      throw Error{part,
                  fmt::format("a barrier cannot reach a safepoint, as entry '{}' may",
                              model.entryOf(node).name),
                  node.line};
    }
    if (role != Role::Allocator && isCheck(node.op)) {
      throw Error{part, fmt::format("only @allocate may trap, as '{}' does", infoOf(node.op).name),
                  node.line};
    }
  }
  return *found;
}

}  // namespace weir::model
