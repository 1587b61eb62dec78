#include "tests/unit/fill/stub_runner.h"

#include <bit>

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include "backend/stubs.h"
#include "ir/presets/presets.h"
#include "ir/text/parser.h"

#ifdef WEIR_SIMULATES_AARCH64
#include "backend/aarch64/simulated_core.h"
#endif

namespace weir {

using backend::Architecture;

namespace {

// The result shows whether the fill kept the registers of its operands.
Module fillOfEachSize(const GcModel& model) {
  std::string text;
  for (const Type type : {Type::I8, Type::I16, Type::I32, Type::I64}) {
    text += fmt::format(R"(
func @fill_{0}(%count: i64, %index: i64, %base: ptr, %value: {1}) -> i64 {{
  fill_raw.{0} [%base + %index*8], %value, %count
  %result = sub %count, %index
  return %result
}})",
                        typeName(type), typeName(loadedType(type)));
  }
  return parseModule(model, text).value();
}

}  // namespace

struct StubRunner::Simulated {
#ifdef WEIR_SIMULATES_AARCH64
  // The stubs call nothing of the host's, so all of memory counts as simulated code.
  backend::aarch64::SimulatedCore core{
      {std::bit_cast<const uint8_t*>(uintptr_t{1}), size_t{PTRDIFF_MAX}}};
#endif
  size_t zvaCount = 0;
};

std::vector<StubVariant> runnableVariants() {
  using enum backend::CpuFeature;
  std::vector<StubVariant> variants;
  const std::vector<Architecture> runnable = runnableArchitectures();
  if (llvm::is_contained(runnable, Architecture::Aarch64)) {
    const backend::Cpu general(Architecture::Aarch64);
    const backend::Cpu simd(Architecture::Aarch64, {SimdFill});
    if (backend::kHostArchitecture == Architecture::Aarch64) {
      return {{"general", general}, {"simd", simd}};
    }
    variants = {{"general_zva64", general, 6}, {"general_zva512", general, 9},
                {"general_no_zva", general},   {"simd_zva64", simd, 6},
                {"simd_zva512", simd, 9},      {"simd_no_zva", simd}};
  }
  if (!llvm::is_contained(runnable, Architecture::X86_64)) return variants;
  const auto add = [&](const std::string& name, std::vector<backend::CpuFeature> needs,
                       bool hasTable) {
    if (!llvm::all_of(needs, [](auto feature) { return hostCpu().has(feature); })) return;
    backend::Cpu cpu;
    for (const backend::CpuFeature feature : needs) cpu.set(feature, true);
    cpu.set(FillTable, hasTable);
    variants.push_back({name, cpu});
    cpu.set(Erms, true);  // Any processor can run `rep stos`.
    variants.push_back({name + "_rep", cpu});
  };
  add("sse2", {}, false);
  add("sse2_table", {}, true);
  add("avx2", {Avx2}, false);
  add("avx2_table", {Avx2}, true);
  add("avx512", {Avx2, Avx512, Bmi2}, false);
  if (const backend::Cpu cpu = variants.back().cpu; cpu.has(Avx512)) {
    variants.push_back({"avx512_inline", cpu, 0, CompileOptions{}});
    variants.push_back({"avx512_inline_few", cpu, 0, CompileOptions{.fewRegisters = true}});
  }
  return variants;
}

std::unique_ptr<Engine> engineWithoutRuntime(const GcModel& model, backend::Cpu cpu) {
  RuntimeBindings bindings;
  for (const RuntimeEntry& entry : model.entries) bindings[entry.name] = nullptr;
  return Engine::create(model, bindings, cpu).value();
}

StubRunner::StubRunner(const StubVariant& variant)
    : model_(preset::createModel({.collector = preset::Collector::None})),
      engine_(engineWithoutRuntime(*model_, variant.cpu)) {
  if (variant.compiled) {
    Module module = fillOfEachSize(*model_);
    compiled_ = engine_->compile(module, *variant.compiled).value();
  }
#ifdef WEIR_SIMULATES_AARCH64
  if (variant.cpu.architecture() != Architecture::Aarch64) return;
  simulated_ = std::make_unique<Simulated>();
  simulated_->core.zvaBlockShift = variant.zvaBlockShift == 0 ? 6 : variant.zvaBlockShift;
  simulated_->core.isZvaProhibited = variant.zvaBlockShift == 0;
  simulated_->core.trace = [this](const uint8_t* address) {
    constexpr uint32_t kZeroBlockAtX0 = 0xD50B7420;
    simulated_->zvaCount += *reinterpret_cast<const uint32_t*>(address) == kZeroBlockAtX0 ? 1 : 0;
  };
#endif
}

size_t StubRunner::zvaCount() const { return simulated_->zvaCount; }

StubRunner::~StubRunner() = default;

void StubRunner::fill(unsigned sizeShift, uint8_t* to, uint64_t value, size_t count) {
  if (compiled_ == nullptr) return call(engine_->fillStub(sizeShift), to, value, count);
  constexpr uint64_t kIndex = 5;
  preset::Thread thread;
  const std::array<uint64_t, 4> arguments = {count, kIndex,
                                             std::bit_cast<uint64_t>(to) - (kIndex * 8),
                                             sizeShift == 3 ? value : llvm::Lo_32(value)};
  EXPECT_EQ(compiled_->invoke(&thread, static_cast<FunctionId>(sizeShift), arguments).bits,
            count - kIndex);
}

void StubRunner::copy(unsigned sizeShift, uint8_t* to, const uint8_t* from, size_t count) {
  call(engine_->copyStub(sizeShift), to, std::bit_cast<uint64_t>(from), count);
}

void StubRunner::call(const uint8_t* stub, uint8_t* to, uint64_t second, size_t count) {
#ifdef WEIR_SIMULATES_AARCH64
  if (isSimulated()) {
    simulated_->core.WriteRegister(0, to);
    simulated_->core.WriteRegister(1, second);
    simulated_->core.WriteRegister(2, count);
    return simulated_->core.call(stub);
  }
#endif
  std::bit_cast<backend::FillFunction>(stub)(to, second, count);
}

}  // namespace weir
