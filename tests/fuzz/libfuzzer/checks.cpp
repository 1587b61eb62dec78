#include "tests/fuzz/libfuzzer/checks.h"

#include <string>

#include <llvm/ADT/STLExtras.h>

#include "ir/analysis/verifier.h"
#include "ir/model/create_model.h"
#include "ir/model/model_text.h"
#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "jit/generate_code.h"
#include "jit/targets.h"
#include "tests/fuzz/libfuzzer/interpret.h"

namespace weir::fuzz {
namespace {

constexpr std::string_view kEverySite = R"(
struct Node tag 0 { next: ref, other: ref, back: weak, count: i32 }
func @visit(%node: ref, %array: ref, %n: i32) -> bool {
  jump loop(%node, 0)
loop(%at: ref, %i: i32):
  %next = load Node.next %at
  %back = load Node.back %at
  store Node.next %at, %back
  store Node.other %at, %at
  store Node.next %at, null
  store_elem.ref %array, %i, %at
  %more = add %i, 1
  %end = cmp.eq %next, null
  branch %end, done, loop(%next, %more)
done:
  fill.ref %array, 0, %n, %node
  copy.ref %array, 0, %array, 1, %n
  %old = xchg Node.other %node, %array
  %won = cas Node.next %node, %old, %at
  %same = cmp.eq %old, %at
  %both = and %won, %same
  return %both
}
)";

constexpr std::string_view kAllocations = R"(
func @make(%n: i32) -> ref {
  %node = new Node
  store Node.next %node, %node
  %array = new_array.ref %n
  store_elem.ref %array, 0, %node
  return %array
}
)";

absl::Status checkVerifies(const Module& module) {
  for (const Function& function : module.functions()) {
    if (absl::Status status = verify(module, function); !status.ok()) return status;
  }
  return absl::OkStatus();
}

absl::Status checkReadsBack(const Module& module) {
  const std::string printed = printModule(module);
  const absl::StatusOr<Module> read = parseModule(module.model(), printed, "<printed>");
  if (!read.ok()) return read.status();
  const std::string again = printModule(*read);
  if (again == printed) return absl::OkStatus();
  return absl::InternalError("this text:\n" + printed + "\nprints as:\n" + again);
}

/// The barrier checker is right to refuse many such modules.
bool placesBarriersByHand(const Module& module) {
  return llvm::any_of(module.functions(), [](const Function& function) {
    bool found = function.stage > Stage::Polled;
    for (const NodeId id : function.nodeIds()) {
      found |= function[id].op == Op::Barrier || function[id].op == Op::Same;
    }
    return found;
  });
}

absl::StatusOr<Fate> compileEverywhere(const Module& source, CompileOptions options) {
  if (absl::Status status = checkVerifies(source); !status.ok()) return status;
  if (absl::Status status = checkReadsBack(source); !status.ok()) return status;
  options.pipeline.verify = true;
  Module module = source;
  if (absl::Status status = runPipeline(module, options.pipeline, Stage::Expanded); !status.ok()) {
    const bool isChecker = std::string(status.message()).starts_with("barrier check failed");
    if (isChecker && placesBarriersByHand(source)) return Fate::Refused;
    return status;
  }
  if (absl::Status status = checkReadsBack(module); !status.ok()) return status;
  options.pipeline.passes = {};
  for (const auto architecture : {backend::Architecture::X86_64, backend::Architecture::Aarch64}) {
    const absl::StatusOr<const backend::Target*> target = targetFor(architecture);
    if (!target.ok()) continue;  // The build left it out.
    Module copy = module;
    const auto code = generateCode(copy, **target, defaultCpu(architecture), options);
    if (!code.ok()) return code.status();
  }
  return Fate::Compiled;
}

CompileOptions optionsFor(uint8_t choice) {
  const BarrierMode mode = (choice >> 4) % 4 == 3 ? BarrierMode::Separate : BarrierMode::Coalesced;
  return {.pipeline = {.passes = defaultPasses(mode)}, .fewRegisters = choice >> 6 == 3};
}

}  // namespace

absl::StatusOr<Fate> checkProgram(std::string_view text, uint8_t choice) {
  constexpr uint64_t kBase = uint64_t{1} << 40;
  static const auto kModels = [] {
    std::vector<std::unique_ptr<GcModel>> models;
    for (size_t collector = 0; collector < preset::kCollectorNames.size(); ++collector) {
      for (const RefEncoding refs :
           {RefEncoding{RefMode::Unscaled}, RefEncoding{RefMode::Wide},
            RefEncoding{RefMode::Shifted}, RefEncoding{RefMode::Based, kBase}}) {
        models.push_back(
            preset::createModel({.collector = static_cast<preset::Collector>(collector),
                                 .refs = refs,
                                 .implicitNullChecks = models.size() % 3 == 0}));
      }
    }
    return models;
  }();
  const absl::StatusOr<Module> module = parseModule(*kModels[choice % kModels.size()], text);
  if (!module.ok()) return Fate::Refused;
  const absl::StatusOr<Fate> fate = compileEverywhere(*module, optionsFor(choice));
  if (!fate.ok() || !isSafeToInterpret(*module)) return fate;
  const absl::StatusOr<size_t> calls = interpretAll(text, choice);
  return calls.ok() ? fate : calls.status();
}

absl::StatusOr<Fate> checkModel(std::string_view text, uint8_t choice) {
  const absl::StatusOr<ModelDescription> description = parseModel(text);
  if (!description.ok()) return Fate::Refused;
  const auto made = createModel(*description);
  if (!made.ok()) return Fate::Refused;
  const GcModel& model = **made;
  if (absl::Status status = checkVerifies(model.bodies); !status.ok()) return status;
  const absl::StatusOr<Module> module =
      parseModule(model, std::string(kEverySite).append(model.allocate ? kAllocations : ""));
  if (!module.ok()) return module.status();
  return compileEverywhere(*module, optionsFor(choice));
}

}  // namespace weir::fuzz
