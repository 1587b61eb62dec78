#include "tools/optdriver/bench/contender.h"

#include <algorithm>
#include <random>

#include "ir/analysis/callees.h"
#include "ir/graph/builder.h"
#include "ir/text/parser.h"
#include "runtime/host_access.h"

namespace weir::bench {
namespace {

// Each covers a page, and so every set of the first-level caches.
constexpr size_t kMostCodePadding = 64;
constexpr size_t kMostHeapPadding = 4096;
constexpr std::string_view kPaddingFunction = "func @padding() {\nentry:\n  return\n}\n";

// A step costs microseconds.
constexpr size_t kMostSteps = 200'000;
constexpr size_t kEnoughSteps = 4'000;
constexpr uint64_t kMostSteppedCalls = 64;

/// An integer that is the same in every row. Of a reference, that is only whether it is null.
NodeId comparablePart(Builder& builder, NodeId result) {
  const Type type = builder.function()[result].type;
  if (isInteger(type)) return result;
  if (type == Type::Void) return builder.constant(Type::I32, 0);
  if (isFloat(type)) {
    const NodeId bits =
        builder.unary(Op::Bitcast, type == Type::F32 ? Type::I32 : Type::I64, result);
    return builder.select(builder.compare(Condition::Eq, result, result), bits,
                          builder.constant(builder.function()[bits].type, 1));
  }
  return builder.unary(Op::Zext, Type::I32,
                       builder.compare(Condition::Ne, result, builder.constant(type, 0)));
}

/// loop(arguments..., calls): do sum += entry(arguments...) while (--calls != 0)
Function buildLoop(const Function& entry, FunctionId entryId) {
  std::vector<Type> types = entry.parameterTypes().vec();
  types.push_back(Type::I64);
  Function loop("(timing loop)", types, Type::I64);
  loop.line = entry.line;
  std::vector<NodeId> arguments;
  for (size_t i = 0; i + 1 < types.size(); ++i) arguments.push_back(loop.parameter(i));

  const RegionId body = loop.addRegion();
  const RegionId exit = loop.addRegion();
  const NodeId calls = loop.addPhi(body, Type::I64);
  const NodeId sum = loop.addPhi(body, Type::I64);
  Builder builder(loop);
  builder.setLine(entry.line);
  const NodeId zero = builder.constant(Type::I64, 0);
  builder.jump(body, {loop.parameter(arguments.size()), zero});

  builder.appendTo(body);
  NodeId result = comparablePart(
      builder,
      builder.emit({.op = Op::Call, .type = entry.resultType(), .immediate = indexOf(entryId)},
                   arguments));
  if (loop[result].type == Type::I32) result = builder.unary(Op::Zext, Type::I64, result);
  const NodeId total = builder.binary(Op::Add, sum, result);
  const NodeId left = builder.binary(Op::Sub, calls, 1);
  builder.branch(builder.compare(Condition::Ne, left, zero));
  loop.addEdge(body, body, {left, total});
  loop.addEdge(body, exit);
  builder.appendTo(exit);
  builder.emit({.op = Op::Return}, total);
  return loop;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Contender>> Contender::create(const Workload& workload,
                                                             const Variant& variant,
                                                             uint64_t placement) {
  // With one worker and a held phase the runtime starts no thread to compete with the timing.
  auto runtime = runtime::Runtime::create({.collector = variant.collector,
                                           .heapSize = workload.runtime.heapSize,
                                           .refMode = workload.runtime.refMode,
                                           .workers = 1,
                                           .heldPhase = runtime::HeldPhase::Idle});
  if (!runtime.ok()) return runtime.status();
  std::unique_ptr<Contender> contender(new Contender(*std::move(runtime)));
  std::mt19937_64 random(placement);
  absl::Status status = contender->compile(workload, variant, random() % kMostCodePadding);
  if (status.ok()) {
    status = contender->setUp(workload.invocation, variant.phase,
                              static_cast<int32_t>(random() % kMostHeapPadding));
  }
  if (!status.ok()) return status;
  return contender;
}

Contender::Contender(std::unique_ptr<runtime::Runtime> runtime)
    : runtime_(std::move(runtime)),
      mutator_(*runtime_),
      frameRoots_(
          mutator_,
          [this](const RootVisitor& visitor) { engine_->visitRoots(&mutator_.thread(), visitor); }),
      heapPadding_(*runtime_) {}

absl::Status Contender::compile(const Workload& workload, const Variant& variant, size_t padding) {
  model_ = runtime::createModel(*runtime_, variant.onlyKind);
  absl::StatusOr<Module> parsed = parseModule(*model_, workload.source, workload.fileName);
  if (!parsed.ok()) return parsed.status();
  Module& module = *parsed;
  const FunctionId entry = workload.invocation.entry;
  module[entry].noInline = true;
  loop_ = module.addFunction(buildLoop(module[entry], entry));

  auto engine = Engine::create(*model_, runtime::Runtime::bindings());
  if (!engine.ok()) return engine.status();
  engine_ = *std::move(engine);
  while (codePadding_.size() < padding) {
    Module filler = *parseModule(*model_, kPaddingFunction);
    auto code = engine_->compile(filler);
    if (!code.ok()) return code.status();
    codePadding_.push_back(*std::move(code));
  }
  CompileOptions options = workload.compile;
  options.pipeline.passes = defaultPasses(variant.barriers);
  options.keepsBodies = true;
  auto program = runtime::NativeProgram::create(*runtime_, std::move(module), options, engine_,
                                                {workload.fileName, workload.onDeadEnd});
  if (!program.ok()) return program.status();
  program_ = *std::move(program);
  return absl::OkStatus();
}

absl::Status Contender::setUp(const runtime::Invocation& invocation, runtime::HeldPhase phase,
                              int32_t padding) {
  heapPadding_.set(runtime::HostAccess(mutator_).allocateArray(Type::U8, padding));
  arguments_ = invocation.arguments;
  arguments_.push_back(0);
  if (invocation.setup) {
    const Outcome outcome = program_->code().invoke(&mutator_.thread(), *invocation.setup, {});
    trap_ = outcome.trap;
    setupResult_.emplace(*runtime_, program_->module()[*invocation.setup].resultType(),
                         outcome.bits);
    arguments_.insert(arguments_.begin(), 0);
  }
  return phase == runtime::HeldPhase::Idle ? absl::OkStatus() : runtime_->holdPhase(phase);
}

Outcome Contender::run(uint64_t calls) {
  if (trap_) return {.trap = trap_};
  if (setupResult_) arguments_.front() = setupResult_->get();
  arguments_.back() = calls;
  const Outcome outcome = program_->code().invoke(&mutator_.thread(), loop_, arguments_);
  trap_ = outcome.trap;
  return outcome;
}

std::optional<InstructionCounts> Contender::countInstructions() {
  uint64_t calls = 1;
  run(calls);  // The first call takes slow paths that later ones do not.
  const auto runCalls = [&] { run(calls); };
  auto trace = traceInstructions(runCalls, kMostSteps);
  if (!trace) return std::nullopt;

  // The functions lie in order, so those of the workload end where the loop begins.
  const uint8_t* first = program_->code().code(FunctionId{}).data();
  const uint8_t* end = program_->code().code(loop_).data();
  const auto isCounted = [&](const uint8_t* address) {
    return std::less_equal()(first, address) && std::less()(address, end);
  };
  const auto steps = static_cast<size_t>(std::ranges::count_if(*trace, isCounted));
  calls = std::min(kEnoughSteps / std::max<size_t>(steps, 1), kMostSteppedCalls);
  if (auto longer = calls > 1 ? traceInstructions(runCalls, kMostSteps) : std::nullopt) {
    trace = std::move(longer);
  } else {
    calls = 1;
  }
  InstructionCounts counts;
  for (const uint8_t* address : *trace) {
    if (isCounted(address)) counts.add(address, 1.0 / static_cast<double>(calls));
  }
  return counts;
}

CodeSize Contender::codeSize(FunctionId function) const {
  CodeSize size;
  for (const FunctionId id : withCallees(program_->module(), function)) {
    size.hot += program_->code().hotCodeSize(id);
    size.total += program_->code().code(id).size();
  }
  return size;
}

}  // namespace weir::bench
