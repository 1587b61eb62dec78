#include "runtime/execution/host.h"

#include <cstdlib>

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "ir/graph/frame_state.h"
#include "ir/name_table.h"
#include "runtime/execution/module_types.h"
#include "runtime/execution/program.h"

namespace weir::runtime {
namespace {

constexpr std::string_view kOnTrap = "on_trap";
constexpr std::string_view kResumePrefix = "resume_";
constexpr std::string_view kInitPrefix = "init_";

std::string describeSignature(llvm::ArrayRef<Type> parameters, Type result) {
  std::vector<std::string_view> names;
  for (const Type type : parameters) names.push_back(typeName(type));
  const std::string list = fmt::format("({})", fmt::join(names, ", "));
  return result == Type::Void ? list : fmt::format("{} -> {}", list, typeName(result));
}

}  // namespace

Ending endingOf(Mutator& mutator, const Module& module, const Outcome& outcome) {
  if (!outcome.trap || outcome.trap->kind != TrapKind::Exception) return {outcome};
  return {outcome,
          fmt::format("  thrown: {}\n", describeValue(mutator, module, Type::Ref, outcome.bits))};
}

const Module& Host::module() const { return program_.module(); }

std::optional<FunctionId> Host::functionNamed(std::string_view name) const {
  const auto found = functions_.find(name);
  return found == functions_.end() ? std::nullopt : std::optional(found->second);
}

absl::Status Host::errorAt(uint32_t line, std::string_view problem) const {
  return absl::InvalidArgumentError(
      fmt::format("{}:{}:1: error: {}", options_.fileName, line, problem));
}

absl::Status Host::checkSignature(FunctionId id, llvm::ArrayRef<Type> parameters,
                                  Type result) const {
  const Function& function = module()[id];
  if (function.parameterTypes() == parameters && function.resultType() == result) {
    return absl::OkStatus();
  }
  return errorAt(function.line, fmt::format("the host calls '@{}' as {}", function.name(),
                                            describeSignature(parameters, result)));
}

/// The collector would misread an array that it has not been told of.
absl::Status Host::checkArrayTag(const Function& function, const Node& maker) const {
  if (maker.inputCount != infoOf(maker.op).operands.size()) return absl::OkStatus();
  const Node& tag = function[maker.in[maker.inputCount - 1]];
  if (tag.op != Op::Const || runtime_.elementTypeOf(tag.immediate) == maker.storage) {
    return absl::OkStatus();
  }
  return errorAt(
      maker.line,
      fmt::format("the runtime must be told of this tag, with 'global @{}{:#x}: {}'", kArrayPrefix,
                  static_cast<uint64_t>(tag.immediate), typeName(maker.storage)));
}

/// Each frame's resumer takes the result of the frame inside it, and then the frame's own values.
absl::Status Host::checkFrames(const Function& function, NodeId id) {
  const Node& node = function[id];
  Type inner = node.type;
  const auto frames = framesIn(function, stateOperands(module(), function, id));
  for (const FrameState& frame : frames) {
    const std::string name = fmt::format("{}{}", kResumePrefix, frame.id);
    const std::optional<FunctionId> resumer = functionNamed(name);
    if (!resumer) {
      return errorAt(node.line, fmt::format("the module resumes exits, but has no '@{}'", name));
    }
    llvm::SmallVector<Type, 8> types;
    if (inner != Type::Void) types.push_back(inner);
    for (const NodeId value : frame.values) types.push_back(function[value].type);
    inner = &frame == &frames.back() ? function.resultType() : module()[*resumer].resultType();
    if (absl::Status status = checkSignature(*resumer, types, inner); !status.ok()) return status;
    resumers_[frame.id] = *resumer;
  }
  return absl::OkStatus();
}

absl::StatusOr<Hooks> Host::prepare() {
  absl::Status status = registerTypes(runtime_, module());
  bool resumes = false;
  for (const FunctionId id : module().functionIds()) {
    if (module()[id].isPrivate) continue;
    functions_.emplace(module()[id].name(), id);
    llvm::StringRef name = module()[id].name();
    uint64_t number = 0;
    resumes |= name.consume_front(kResumePrefix) && !name.getAsInteger(10, number);
  }
  firstUses_.resize(module().symbols().size());
  for (const Function& function : module().functions()) {
    for (const NodeId id : function.nodeIds()) {
      const Node& node = function[id];
      if (node.makesArray()) status.Update(checkArrayTag(function, node));
      if (resumes) status.Update(checkFrames(function, id));
      if (infoOf(node.op).subject == Subject::Symbol && firstUses_[node.symbol()] == 0) {
        firstUses_[node.symbol()] = std::max({node.line, function.line, 1U});
      }
    }
  }

  Hooks hooks{.onUnbound = [this](void* /*thread*/, std::string_view name) { bindLate(name); }};
  if (resumes) {
    hooks.onSideExit = std::bind_front(&Host::finishFrames, this);
  } else if (options_.onDeadEnd) {
    hooks.onSideExit = [this](void* thread, const SideExit& exit) -> uint64_t {
      reportExit(thread, exit);
    };
  }
  if (const std::optional<FunctionId> id = functionNamed(kOnTrap)) {
    status.Update(checkSignature(*id, {Type::I32, Type::I32}, Type::Ref));
    hooks.onTrap = [this, id](void* thread, Trap trap) {
      // What it throws stands for the trap as well as what it returns.
      const uint64_t exception =
          callNested(thread, *id,
                     std::array<uint64_t, 2>{static_cast<uint64_t>(trap.kind), trap.line})
              .bits;
      Mutator::of(thread).thread().anchor.exception = 0;
      return exception;
    };
  }
  if (!status.ok()) return status;
  return hooks;
}

absl::Status Host::start() {
  const absl::Status status = bindExterns();
  return status.ok() ? initialiseGlobals() : status;
}

absl::Status Host::initialiseGlobals() {
  for (const SymbolId id : IdRange<SymbolId>(0, module().symbols().size())) {
    const Symbol& symbol = module()[id];
    const auto initialiser = functionNamed(fmt::format("{}{}", kInitPrefix, symbol.name));
    if (symbol.kind == Symbol::Kind::Function || !initialiser) continue;
    if (absl::Status status = checkSignature(*initialiser, {}, loadedType(symbol.type));
        !status.ok()) {
      return status;
    }
    Mutator mutator(runtime_);
    const absl::StatusOr<Outcome> outcome = program_.call(mutator, *initialiser, {});
    if (!outcome.ok()) return outcome.status();
    if (const std::optional<Trap> trap = outcome->trap) {
      return errorAt(trap->line, fmt::format("the initialiser of '@{}' ends in trap: {}",
                                             symbol.name, nameIn(kTrapNames, trap->kind)));
    }
    program_.global(id) = outcome->bits;
  }
  return absl::OkStatus();
}

/// Leaves an uncaught exception in flight, so that it goes on when the host returns.
Outcome Host::callNested(void* thread, FunctionId function, std::span<const uint64_t> arguments) {
  Mutator& mutator = Mutator::of(thread);
  const absl::StatusOr<Outcome> outcome = program_.call(mutator, function, arguments);
  if (!outcome.ok()) stop(outcome.status());
  if (const std::optional<Trap> trap = outcome->trap) {
    if (trap->kind != TrapKind::Exception) stop(Ending{*outcome});
    mutator.thread().anchor.exception = outcome->bits;
  }
  return *outcome;
}

uint64_t Host::finishFrames(void* thread, const SideExit& exit) {
  llvm::SmallVector<uint64_t, 8> arguments;  // Between frames, the inner one's result.
  for (const ExitedFrame& frame : exit.frames) {
    llvm::append_range(arguments, frame.values);
    const FunctionId resumer = resumers_.at(frame.id);
    const Outcome outcome = callNested(thread, resumer, arguments);
    if (outcome.trap) return 0;
    arguments.assign(module()[resumer].resultType() == Type::Void ? 0 : 1, outcome.bits);
  }
  return arguments.empty() ? 0 : arguments.front();
}

void Host::reportExit(void* thread, const SideExit& exit) const {
  Ending ending{{.trap = Trap{TrapKind::Exit, exit.line}}};
  for (const ExitedFrame& frame : exit.frames) {
    std::vector<std::string> values;
    for (const auto [type, bits] : llvm::zip(frame.types, frame.values)) {
      values.push_back(describeValue(Mutator::of(thread), module(), type, bits));
    }
    ending.details += fmt::format("  frame {}({})\n", frame.id, fmt::join(values, ", "));
  }
  stop(ending);
}

void Host::stop(const absl::StatusOr<Ending>& ending) const {
  if (options_.onDeadEnd) options_.onDeadEnd(ending);
  fmt::print(stderr, "{}: code that the host called cannot go on: {}\n", options_.fileName,
             ending.ok() ? std::string(nameIn(kTrapNames, ending->trap.value_or(Trap{}).kind))
                         : ending.status().ToString());
  std::abort();
}

}  // namespace weir::runtime
