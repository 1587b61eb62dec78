#include "tests/fuzz/libfuzzer/interpret.h"

#include <array>
#include <string>
#include <vector>

#include <llvm/ADT/STLExtras.h>

#include "ir/graph/evaluate.h"
#include "ir/text/parser.h"
#include "runtime/execution/interpreted_program.h"
#include "runtime/host_access.h"

namespace weir::fuzz {
namespace {

constexpr uint64_t kMostSteps = 400;
constexpr uint32_t kMostFunctions = 6;
constexpr size_t kMostStructs = 2;
constexpr int32_t kArrayLength = 5;

/// Thrown from below the host, where `optdriver` would end the process.
struct DeadEnd {};

bool isSafe(const Module& module, const Node& node) {
  switch (node.op) {
    case Op::Init:
    case Op::InitArray:
    case Op::AsRef:
    case Op::CopyRaw:
    case Op::GcCall:
    case Op::Barrier: return false;
    case Op::CallIndirect: return !node.isLeafCall() && !node.callsHost();
    case Op::CallExtern:
    case Op::SymbolAddress: {
      // A callback is left out too, as it takes any pointer for the thread.
      const Symbol& symbol = module[node.symbol()];
      return symbol.kind != Symbol::Kind::Function || symbol.name.starts_with("weir_late_") ||
             symbol.name.starts_with("weir_checksum");
    }
    default: return !isRawAccess(node.op);
  }
}

std::vector<runtime::Handle> makeObjects(runtime::Mutator& mutator, const Module& module) {
  runtime::HostAccess access(mutator);
  std::vector<runtime::Handle> objects;
  for (const StructType& type : module.structs()) {
    if (objects.size() == kMostStructs) break;
    objects.emplace_back(mutator.runtime(), access.allocate(static_cast<uint32_t>(type.tag)));
  }
  for (const Type element : {Type::Ref, Type::I32}) {
    objects.emplace_back(mutator.runtime(), access.allocateArray(element, kArrayLength));
  }
  return objects;
}

/// Each `ref` is `object`, a `narrow` is null, and the others count up.
std::vector<uint64_t> argumentsFor(const Function& function, uint64_t object) {
  std::vector<uint64_t> arguments;
  for (const Type type : function.parameterTypes()) {
    const uint64_t number = registerBits(type, normalize(type, arguments.size()));
    const uint64_t reference = type == Type::Ref ? object : 0;
    arguments.push_back(isReference(type) ? reference : number);
  }
  return arguments;
}

void callAll(runtime::Runtime& runtime, Module module, size_t& calls) {
  const auto onDeadEnd = [](const absl::StatusOr<runtime::Ending>&) { throw DeadEnd{}; };
  const auto made =
      runtime::InterpretedProgram::create(runtime, std::move(module), {.passes = {}},
                                          {.onDeadEnd = onDeadEnd, .mostSteps = kMostSteps});
  if (!made.ok()) return;
  runtime::Program& program = **made;
  runtime::Mutator mutator(runtime);
  const std::vector<runtime::Handle> objects = makeObjects(mutator, program.module());
  // A file tends to end with the function that calls the others.
  const auto count = static_cast<uint32_t>(program.module().functions().size());
  for (const FunctionId id : IdRange<FunctionId>(count - std::min(count, kMostFunctions), count)) {
    const Function& function = program.module()[id];
    for (const runtime::Handle& object : objects) {
      ++calls;
      const auto outcome = program.call(mutator, id, argumentsFor(function, object.get()));
      if (outcome.ok()) runtime::endingOf(mutator, program.module(), *outcome);
      if (!llvm::is_contained(function.parameterTypes(), Type::Ref)) break;
    }
  }
}

}  // namespace

bool isSafeToInterpret(const Module& module) {
  for (const Function& function : module.functions()) {
    if (function.stage != Stage::Source) return false;
    for (const NodeId id : function.nodeIds()) {
      if (!isSafe(module, function[id])) return false;
    }
  }
  return true;
}

absl::StatusOr<size_t> interpretAll(std::string_view text, uint8_t choice) {
  constexpr std::array kModes = {RefMode::Unscaled, RefMode::Wide, RefMode::Based};
  absl::Status damage;
  const auto runtime = runtime::Runtime::create(
      {.collector = static_cast<preset::Collector>(choice / 4 % preset::kCollectorNames.size()),
       .heapSize = size_t{2} << 20,
       .refMode = kModes[choice % kModes.size()],
       .stress = true,
       .seed = choice,
       .onVerificationFailure = [&](std::string_view fault) {
         damage = absl::InternalError(std::string(fault));
       }});
  if (!runtime.ok()) return runtime.status();
  const std::unique_ptr<GcModel> model = runtime::createModel(**runtime);
  absl::StatusOr<Module> module = parseModule(*model, text);
  size_t calls = 0;
  try {
    if (module.ok()) callAll(**runtime, *std::move(module), calls);
  } catch (const DeadEnd&) {  // NOLINT(bugprone-empty-catch): one more way for a program to end.
  }
  if (!damage.ok()) return damage;
  return calls;
}

}  // namespace weir::fuzz
