#include "tests/unit/model/machine.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

#include <fmt/core.h>
#include <llvm/Support/MathExtras.h>

#include "interp/interpreter.h"
#include "ir/model/create_model.h"
#include "ir/model/model_text.h"
#include "ir/name_table.h"
#include "ir/text/parser.h"
#include "tests/unit/support/must.h"

namespace weir::test {
namespace {

constexpr size_t kThreadReach = size_t{1} << 17;  // To either side of the thread register.
constexpr size_t kLogSize = size_t{1} << 20;
constexpr size_t kHeapSize = size_t{1} << 21;
constexpr size_t kHeapAlignment = 64;
constexpr int kPoison = 0xA5;

uint64_t giveNothing(void* /*thread*/, uint64_t, uint64_t, uint64_t) { return 0; }

}  // namespace

std::string Way::describe() const {
  return fmt::format("{}, {}, {}", nameIn(std::array{"source", "expanded", "native"}, form),
                     barriers == BarrierMode::Coalesced ? "coalesced" : "separate",
                     nameIn(backend::kArchitectureNames, architecture));
}

std::vector<Way> everyWay() {
  std::vector<Way> ways{{Way::Form::Source}, {Way::Form::Expanded}};
  for (const backend::Architecture architecture : runnableArchitectures()) {
    for (const BarrierMode mode : {BarrierMode::Coalesced, BarrierMode::Separate}) {
      ways.push_back({Way::Form::Native, mode, architecture});
    }
  }
  return ways;
}

Machine::Machine(const std::string& modelText)
    : memory_(((2 * kThreadReach) + kLogSize + kHeapSize + kHeapAlignment) / sizeof(uint64_t)),
      thread_(reinterpret_cast<char*>(memory_.data()) + kThreadReach) {
  const ModelDescription description =
      must(parseModel(modelText, {{"base", std::bit_cast<int64_t>(thread_)}}));
  constants_ = description.constants;
  model_ = must(createModel(description));
}

void Machine::setState(StateMask state) {
  field<StateMask>(model_->thread.state.value()) = state;
  for (unsigned bit = 0; bit < kStateBitCount; ++bit) {
    if (const auto flag = model_->thread.flags[bit]) field<bool>(*flag) = (state >> bit & 1) != 0;
  }
}

Outcome Machine::run(const std::string& source, const Way& way) {
  const uint64_t logStart = std::bit_cast<uint64_t>(thread_) + kThreadReach;
  heap_ = llvm::alignTo(logStart + kLogSize, kHeapAlignment);
  std::memset(std::bit_cast<void*>(heap_), kPoison, kHeapSize);
  field<uint64_t>(constants_.at("cursor")) = logStart;
  field<uint64_t>(constants_.at("top")) = heap_;
  field<uint64_t>(constants_.at("limit")) = heap_ + kHeapSize;
  new (thread_ + model_->thread.anchor) FrameAnchor;

  RuntimeBindings bindings;
  for (const RuntimeEntry& entry : model_->entries) bindings[entry.name] = giveNothing;
  Module& module = module_.emplace(must(parseModule(*model_, source)));
  const FunctionId main = module.findFunction("main").value();
  const PipelineOptions pipeline{.passes = defaultPasses(way.barriers), .verify = true};
  if (way.form == Way::Form::Native) {
    const auto engine = must(Engine::create(*model_, bindings, defaultCpu(way.architecture)));
    return must(engine->compile(module, {pipeline}))->invoke(thread_, main, {});
  }
  if (way.form == Way::Form::Expanded) must(runPipeline(module, pipeline));
  const interp::ModulePlan plan(module, bindings);
  interp::Environment environment(module);
  return must(interp::Interpreter(plan, environment, thread_).call(main, {}));
}

uint64_t Machine::referenceAt(uint64_t address) const {
  uint64_t bits = 0;
  std::memcpy(&bits, std::bit_cast<void*>(address), size_t{1} << model_->refs.sizeShift());
  return model_->refs.decode(bits);
}

std::map<uint64_t, int32_t> Machine::referenceCounts() const {
  const ObjectLayout& layout = model_->objects;
  std::map<uint64_t, int32_t> counts;
  for (uint64_t object = heap_; object < field<uint64_t>(constants_.at("top"));) {
    counts.try_emplace(object, 0);
    const uint64_t tag = *std::bit_cast<const uint64_t*>(object) & layout.tagMask;
    const auto& structs = module_->structs();
    if (const auto type = std::ranges::find(structs, tag, &StructType::tag);
        type != structs.end()) {
      for (const FieldId id : type->fields) {
        const Field& each = (*module_)[id];
        if (loadedType(each.type) == Type::Ref) ++counts[referenceAt(object + each.offset)];
      }
      object += type->size;
      continue;
    }
    const auto element = static_cast<Type>(tag);  // The default array tags.
    const uint64_t step = uint64_t{1} << model_->sizeShiftOf(element);
    const uint64_t start = object + layout.arrayDataOffset;
    const uint64_t end =
        start + (step * *std::bit_cast<const uint32_t*>(object + layout.arrayLengthOffset));
    for (uint64_t at = start; element == Type::Ref && at < end; at += step)
      ++counts[referenceAt(at)];
    object = llvm::alignTo(end, layout.alignment);
  }
  counts.erase(0);
  return counts;
}

std::vector<uint64_t> Machine::log() const {
  std::vector<uint64_t> entries;
  for (uint64_t at = std::bit_cast<uint64_t>(thread_) + kThreadReach;
       at < field<uint64_t>(constants_.at("cursor")); at += 1U << model_->refs.sizeShift()) {
    entries.push_back(referenceAt(at));
  }
  return entries;
}

}  // namespace weir::test
