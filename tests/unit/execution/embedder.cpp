#include "tests/unit/execution/embedder.h"

#include <fmt/core.h>

#include "ir/name_table.h"
#include "ir/presets/presets.h"
#include "ir/text/parser.h"

namespace weir::test {
namespace {

constexpr size_t kBoxes = 1U << 14;
constexpr int64_t kSpoiled = -0xDEAD;
constexpr uintptr_t kStackRoom = 256U << 10;

}  // namespace

std::vector<Setting> allSettings() {
  std::vector<Setting> settings;
  for (const backend::Architecture architecture : runnableArchitectures()) {
    for (const bool isTight : {false, true}) settings.push_back({architecture, isTight});
  }
  return settings;
}

void PrintTo(const Setting& setting, std::ostream* out) {
  *out << nameIn(backend::kArchitectureNames, setting.architecture)
       << (setting.isTight ? " tight" : "");
}

Embedder::Embedder() : heap_(kBoxes) {
  model_ = preset::createModel({.collector = preset::Collector::None,
                                .refs = {RefMode::Based, reinterpret_cast<uint64_t>(heap_.data())},
                                .implicitNullChecks = GetParam().isTight});
  if (GetParam().isTight) {
    model_->thread.x86Register = 3;
    model_->thread.aarch64Register = 19;
  }
  thread_.embedder = this;
  anchor().stackLimit = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - kStackRoom;
  RuntimeBindings bindings;
  for (const RuntimeEntry& entry : model_->entries) {
    bindings[entry.name] = [](void* thread, uint64_t, uint64_t, uint64_t) {
      of(thread).onPoll();
      return uint64_t{0};
    };
  }
  engine_ = must(Engine::create(*model_, bindings, defaultCpu(GetParam().architecture)));
  bind("collect", [](void* thread) { of(thread).collect(); });
  bind("box", [](void* thread, int64_t value) {
    of(thread).collect();
    return of(thread).box(value);
  });
  bind("host", [](void* thread, int64_t value) { return of(thread).onHost(value); });
}

Module Embedder::parse(std::string_view source) const {
  return must(parseModule(*model_, fmt::format("{}\nstruct Box {{ value: i64 }}\n"
                                               "extern @collect(ptr)\n"
                                               "extern @box(ptr, i64) -> ref\n"
                                               "extern @host(ptr, i64) -> i64\n",
                                               source)));
}

CompileOptions Embedder::options() const {
  CompileOptions options{.fewRegisters = GetParam().isTight};
  options.pipeline.verify = true;
  return options;
}

Program Embedder::named(const Module& module, std::unique_ptr<CompiledModule> code) {
  Program program{std::move(code), {}};
  for (const FunctionId id : module.functionIds()) program.functions[module[id].name()] = id;
  return program;
}

Program Embedder::compile(std::string_view source) {
  Module module = parse(source);
  return named(module, must(engine_->compile(module, options())));
}

std::string Embedder::run(const Program& program, std::string_view name,
                          const std::vector<uint64_t>& arguments) {
  const auto [bits, trap] = invoke(program, name, arguments);
  if (!trap) return std::to_string(static_cast<int64_t>(bits));
  const bool isException = trap->kind == TrapKind::Exception;
  return fmt::format("{}{}, line {}", nameIn(kTrapNames, trap->kind),
                     isException ? fmt::format(" {}", valueOf(bits)) : "", trap->line);
}

uint64_t Embedder::box(int64_t value) {
  return reinterpret_cast<uint64_t>(&(heap_.at(nextFree_++) = {0, value}));
}

int64_t Embedder::valueOf(uint64_t box) { return std::bit_cast<const Box*>(box)->value; }

void Embedder::collect() {
  const size_t firstOld = std::exchange(firstLive_, nextFree_);
  const RootVisitor move = [&](uint64_t address) {
    Box* old = std::bit_cast<Box*>(address);
    if (old < &heap_[firstOld] || old >= &heap_[firstLive_]) {
      ADD_FAILURE() << "a root is stale, no reference, or visited twice";
      return address;
    }
    if (old->header == 0) old->header = box(old->value);
    return old->header;
  };
  engine_->visitRoots(thread(), move);
  engine_->visitGlobals(move);
  for (size_t i = firstOld; i < firstLive_; ++i) heap_[i].value = kSpoiled;
}

std::vector<std::string> Embedder::backtrace() {
  std::vector<std::string> frames;
  engine_->walkFrames(thread(), [&](const CodePosition& position) {
    frames.push_back(fmt::format("{}:{}", position.function, position.line));
    return true;
  });
  return frames;
}

}  // namespace weir::test
