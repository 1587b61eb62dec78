#include "ir/model/create_model.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>

#include "ir/model/bodies.h"
#include "ir/model/check_description.h"
#include "ir/model/model_error.h"
#include "ir/model/range_twins.h"
#include "ir/text/parser.h"

namespace weir {
namespace model {
namespace {

class ModelMaker {
 public:
  ModelMaker(const ModelDescription& description, GcModel& model)
      : description_(description), model_(model) {}

  absl::Status run() {
    checkDescription(description_);
    copyLayouts();
    if (absl::Status status = readBodies(); !status.ok()) return status;
    checkInstructions(model_.bodies);
    flattenBodies(model_.bodies);
    model_.poll = optionalBody("poll", Role::Poll, {});
    model_.allocate = optionalBody("allocate", Role::Allocator, {{Type::I64}, Type::Ptr});
    for (const BarrierDescription& barrier : description_.barriers) addBarrier(barrier);
    for (size_t i = 0; i < description_.barriers.size(); ++i) {
      if (const auto& batching = description_.barriers[i].batching) addBatching(i, *batching);
    }
    completeRangeTwins(model_);
    flattenBodies(model_.bodies);
    forgetSource(model_.bodies);
    return absl::OkStatus();
  }

 private:
  void copyLayouts() {
    model_.name = description_.name;
    model_.refs = description_.refs;
    model_.objects = description_.objects;
    model_.thread = description_.thread;
    model_.entries = description_.entries;
    model_.marksAlone = description_.marksAlone;
    model_.nullGuardSize = description_.nullGuardSize;
    // Then every tag in the table is an array's.
    for (unsigned i = 0; i < kTypeCount; ++i) {
      if (!kElementTypes.contains(static_cast<Type>(i))) {
        model_.objects.arrayTags[i] = model_.arrayTag(Type::Ref);
      }
    }
  }

  absl::Status readBodies() {
    ModelConstants constants = description_.constants;
    if (!constants.try_emplace("referenceSize", int64_t{1} << model_.refs.sizeShift()).second) {
      throw Error{"constant '$referenceSize'", "it follows from the reference mode"};
    }
    absl::StatusOr<Module> bodies =
        parseBodies(model_, description_.bodies, constants, description_.origin.fileName);
    if (!bodies.ok()) return bodies.status();
    model_.bodies = *std::move(bodies);
    return absl::OkStatus();
  }

  std::optional<FunctionId> optionalBody(std::string_view name, Role role,
                                         const BodySignature& signature) const {
    if (!model_.bodies.findFunction(name)) return std::nullopt;
    return bodyFor(model_, partName("body", name), name, role, signature);
  }

  void addBarrier(const BarrierDescription& barrier) {
    const std::string part = partName("barrier", barrier.name);
    const FunctionId id =
        bodyFor(model_, part, barrier.name, Role::Barrier, rulesOf(barrier.site).signature);
    if (barrier.elisions.repeats == Elisions::Repeats::KeepLast) {
      checkIgnoresValue(part, model_.bodies[id]);
    }
    model_.barriers.push_back({barrier.name, barrier.kind.empty() ? barrier.name : barrier.kind,
                               barrier.site, barrier.mask, id, barrier.elisions});
  }

  static void checkIgnoresValue(const std::string& part, const Function& body) {
    for (const NodeId id : body.nodeIds()) {
      if (!llvm::is_contained(body.inputs(id), body.parameter(2))) continue;
      throw Error{
          part,
          "with 'keep_last' it sees only the last of the stored values, so it cannot use them",
          body[id].line};
    }
  }

  void addBatching(size_t index, const BatchingDescription& steps) {
    using enum Type;
    const std::string part = partName("barrier", model_.barriers[index].name);
    const BodySignature append{{Ptr, Ref, I64}, Ptr};
    const auto add = [&](std::string_view what, const std::string& name,
                         const BodySignature& signature) {
      if (name.empty()) throw Error{part, fmt::format("its batch has no '{}' step", what)};
      checkPlainName(part, name);
      const FunctionId body = bodyFor(model_, part, name, Role::Barrier, signature);
      if (std::ranges::find(model_.barriers, name, &Barrier::name) != model_.barriers.end()) {
        throw Error{part, fmt::format("@{} is already a barrier or a step of a batch", name)};
      }
      model_.barriers.push_back(
          {name, model_.barriers[index].kind, BarrierSite::BatchStep, 0, body});
      return static_cast<uint32_t>(model_.barriers.size() - 1);
    };
    const Batching batching{
        add("read", steps.read, {{}, Ptr}), add("reserve", steps.reserve, {{Ptr}, Ptr}),
        add("append", steps.append, append), add("commit", steps.commit, {{Ptr}}), steps.entries};
    model_.barriers[index].batching = batching;
    if (steps.appendPair.empty()) return;
    const FunctionId pair = bodyFor(model_, part, steps.appendPair, Role::Barrier, append);
    if (model_.refs.mode != RefMode::Wide) model_.barriers[batching.append].pairBody = pair;
  }

  const ModelDescription& description_;
  GcModel& model_;
};

std::string diagnostic(const ModelOrigin& origin, const Error& error) {
  uint32_t line = error.line;
  if (const auto found = origin.lines.find(error.part); line == 0 && found != origin.lines.end()) {
    line = found->second;
  }
  return fmt::format("{}{}: error: {}: {}", origin.fileName,
                     line == 0 ? "" : fmt::format(":{}", line), error.part, error.message);
}

}  // namespace
}  // namespace model

absl::StatusOr<std::unique_ptr<GcModel>> createModel(const ModelDescription& description) {
  auto made = std::make_unique<GcModel>();
  try {
    if (absl::Status status = model::ModelMaker(description, *made).run(); !status.ok()) {
      return status;
    }
  } catch (const model::Error& error) {
    return absl::InvalidArgumentError(model::diagnostic(description.origin, error));
  }
  return made;
}

}  // namespace weir
