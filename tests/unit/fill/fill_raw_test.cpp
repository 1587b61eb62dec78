// Compiles `fill_raw` and runs it on plain memory.
#include <cstring>
#include <vector>

#include <gtest/gtest.h>

#include "ir/graph/builder.h"
#include "ir/presets/presets.h"
#include "tests/unit/fill/stub_runner.h"

namespace weir {
namespace {

constexpr uint32_t kLongest = 272;  // Past the longest inline fill.
constexpr int64_t kMargin = 64;
constexpr uint8_t kUntouched = 0xA5;

struct Case {
  Type storage;
  uint64_t value;
  int64_t count;
  bool hasConstantValue;
  bool hasConstantCount;
};

/// Near and far, and for small elements too odd for a pair of words.
int64_t displacementOf(const Case& fill) {
  constexpr std::array<int64_t, 5> kDisplacements = {0, 12, 500, -260, 0x123'4564};
  const int64_t displacement = kDisplacements[fill.count % kDisplacements.size()];
  return sizeShift(fill.storage, 3) == 3 ? displacement & -8 : displacement;
}

/// (base, value, count, index): fills from base + index * 8 + displacement.
Function buildFill(const Case& fill) {
  const Type type = loadedType(fill.storage);
  Function function("fill", {Type::Ptr, type, Type::I64, Type::I64}, Type::Void);
  Builder builder(function);
  const auto bits = static_cast<int64_t>(fill.value);
  builder.fillRaw(
      fill.storage, function.parameter(0), displacementOf(fill),
      fill.hasConstantValue ? builder.constant(type, bits) : function.parameter(1),
      fill.hasConstantCount ? builder.constant(Type::I64, fill.count) : function.parameter(2),
      function.parameter(3), 3);
  builder.emit({.op = Op::Return});
  return function;
}

class FillRaw : public testing::TestWithParam<Type> {
 protected:
  std::vector<Case> cases() const {
    const Type storage = GetParam();
    std::vector<uint64_t> values = {0, UINT64_MAX, 0x0123'4567'49AB'CDEF};
    if (storage == Type::Bool) values = {0, 1};
    std::vector<Case> all;
    for (int64_t count = 0; count <= kLongest >> model_->rawSizeShiftOf(storage); ++count) {
      for (const uint64_t value : values) {
        // The only constant reference is null.
        if (value == 0 || !isReference(storage)) all.push_back({storage, value, count, true, true});
      }
      const uint64_t value = storage == Type::Narrow ? values.back() >> 32 : values.back();
      all.push_back({storage, value, count, false, true});
      all.push_back({storage, value, count, false, false});
    }
    return all;
  }

  void check(backend::Cpu cpu) const {
    const std::unique_ptr<Engine> engine = engineWithoutRuntime(*model_, cpu);
    const std::vector<Case> all = cases();
    Module module(*model_);
    for (const Case& fill : all) module.addFunction(buildFill(fill));
    const auto compiled = engine->compile(module, {.pipeline = {.verify = true}});
    ASSERT_TRUE(compiled.ok()) << compiled.status();

    const size_t size = size_t{1} << model_->rawSizeShiftOf(GetParam());
    preset::Thread thread;
    for (const FunctionId id : module.functionIds()) {
      const Case& fill = all[indexOf(id)];
      std::vector<uint8_t> actual(kLongest + (2 * kMargin), kUntouched);
      std::vector<uint8_t> expected = actual;
      for (int64_t i = 0; i < fill.count; ++i) {
        std::memcpy(&expected[kMargin + (i * size)], &fill.value, size);
      }
      const std::array<uint64_t, 4> arguments = {
          reinterpret_cast<uint64_t>(actual.data()) - displacementOf(fill), fill.value,
          static_cast<uint64_t>(fill.count), kMargin / 8};
      (*compiled)->invoke(&thread, id, arguments);
      ASSERT_EQ(actual, expected) << fill.count << " times " << fill.value << ", constant value "
                                  << fill.hasConstantValue << ", count " << fill.hasConstantCount;
    }
  }

 private:
  std::unique_ptr<GcModel> model_ = preset::createModel({.collector = preset::Collector::None});
};

TEST_P(FillRaw, WritesExactlyItsRange) {
  std::vector<backend::Cpu> cpus = {hostCpu()};
  for (const backend::Architecture architecture : runnableArchitectures()) {
    cpus.emplace_back(architecture);
    if (architecture != backend::Architecture::Aarch64) continue;
    cpus.push_back(backend::Cpu(architecture, {backend::CpuFeature::SimdFill}));
  }
  for (size_t i = 0; i < cpus.size(); ++i)
    ASSERT_NO_FATAL_FAILURE(check(cpus[i])) << "processor " << i;
}

INSTANTIATE_TEST_SUITE_P(EveryType, FillRaw,
                         testing::Values(Type::Bool, Type::I8, Type::U8, Type::I16, Type::U16,
                                         Type::I32, Type::I64, Type::F32, Type::F64, Type::Ptr,
                                         Type::Ref, Type::Narrow),
                         [](const auto& test) { return std::string(typeName(test.param)); });

}  // namespace
}  // namespace weir
