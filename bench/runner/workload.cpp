#include "bench/runner/workload.h"

#include <algorithm>

#include "bench/support.h"
#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "passes/pipeline.h"
#include "runtime/host_access.h"

namespace weir::bench {
namespace {

// Few, so that the method which repeats them gets hot too.
constexpr int32_t kWarmingBatches = 2;

std::string withSlashes(std::string className) {
  std::ranges::replace(className, '.', '/');
  return className;
}

}  // namespace

JavaWorkload::JavaWorkload(jvm::Vm& vm, const std::string& className, int32_t padding)
    : vm_(vm),
      name_(className),
      type_(vm.classes().load(withSlashes(className))),
      repeat_(vm.classes().findMethod("harness.Workload.repeat")),
      padding_(vm.mutator().runtime(),
               runtime::HostAccess(vm.mutator()).allocateArray(Type::U8, padding)),
      object_(vm.mutator().runtime()) {
  type_.resolveMethod("batch", "()I").isNeverInlined = true;
  subject().isNeverInlined = true;
  object_.set(vm.call(type_.resolveMethod("create", "()Lharness/Workload;")));
}

jvm::Method& JavaWorkload::subject() const {
  for (auto& [key, method] : type_.methods) {
    if (key.starts_with("kernel(")) return method;
  }
  return type_.resolveMethod("batch", "()I");
}

int32_t JavaWorkload::callOwn(std::string_view method) {
  return static_cast<int32_t>(vm_.call(type_.resolveMethod(method, "()I"), {object_.get()}));
}

uint32_t JavaWorkload::repeat(int32_t batches) {
  if (llvmBatch_ == nullptr) {
    return static_cast<uint32_t>(
        vm_.call(repeat_, {object_.get(), static_cast<uint32_t>(batches)}));
  }
  uint32_t hash = 0;
  for (int32_t done = 0; done < batches; ++done) {
    hash = (31 * hash) + llvmBatch_(&vm_.mutator().thread(), object_.get());
  }
  return hash;
}

void JavaWorkload::warm(int32_t batches, uint32_t& sum) {
  for (int32_t done = 0; done < batches; done += kWarmingBatches) sum += repeat(kWarmingBatches);
}

std::chrono::nanoseconds JavaWorkload::time(int32_t batches, uint32_t& sum) {
  const auto start = std::chrono::steady_clock::now();
  sum += repeat(batches);
  return std::chrono::steady_clock::now() - start;
}

void JavaWorkload::handToLlvm(const PassList& passes) {
  const runtime::Runtime& runtime = vm_.mutator().runtime();
  if (runtime.options().heldPhase != runtime::HeldPhase::Idle) {
    fail("LLVM's code has no stack maps, so it needs --gc-state=idle");
  }
  const auto model =
      preset::createModel({.collector = runtime.options().collector, .refs = runtime.encoding()});
  jvm::Method& batch = type_.resolveMethod("batch", "()I");
  Module module = orExit(parseModule(*model, orExit(vm_.translate(batch).module.print())));
  orExit(runPipeline(module, {.passes = passes}, Stage::Expanded));
  llvm_ = std::make_unique<LlvmPeer>(LlvmLevel::ScalarO2, runtime::Runtime::bindings());
  llvm_->compile(module);
  llvmBatch_ =
      llvm_->entry<uint32_t, runtime::Address>(module[functionNamed(module, batch.javaName())]);
}

}  // namespace weir::bench
