// Compiles `fill_raw` and runs it on plain memory.
#include <cstring>
#include <vector>

#include <gtest/gtest.h>

#include "ir/graph/builder.h"
#include "ir/presets/presets.h"
#include "jit/engine.h"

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

/// (base, value, count, index): fills from base + index * 8 + 8.
Function buildFill(const Case& fill) {
  const Type type = loadedType(fill.storage);
  Function function("fill", {Type::Ptr, type, Type::I64, Type::I64}, Type::Void);
  Builder builder(function);
  const auto bits = static_cast<int64_t>(fill.value);
  builder.fillRaw(
      fill.storage, function.parameter(0), 8,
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
    RuntimeBindings bindings;
    for (const RuntimeEntry& entry : model_->entries) bindings[entry.name] = nullptr;
    const auto engine = Engine::create(*model_, bindings, cpu);
    ASSERT_TRUE(engine.ok()) << engine.status();
    const std::vector<Case> all = cases();
    Module module(*model_);
    for (const Case& fill : all) module.addFunction(buildFill(fill));
    const auto compiled = (*engine)->compile(module, {.pipeline = {.verify = true}});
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
      const std::array<uint64_t, 4> arguments = {reinterpret_cast<uint64_t>(actual.data()),
                                                 fill.value, static_cast<uint64_t>(fill.count),
                                                 (kMargin / 8) - 1};
      (*compiled)->invoke(&thread, id, arguments);
      ASSERT_EQ(actual, expected) << fill.count << " times " << fill.value << ", constant value "
                                  << fill.hasConstantValue << ", count " << fill.hasConstantCount;
    }
  }

 private:
  std::unique_ptr<GcModel> model_ = preset::createModel({.collector = preset::Collector::None});
};

TEST_P(FillRaw, WritesExactlyItsRangeOnTheBaseline) { check({}); }
TEST_P(FillRaw, WritesExactlyItsRangeWithTheHostsFeatures) { check(hostCpu()); }

INSTANTIATE_TEST_SUITE_P(EveryType, FillRaw,
                         testing::Values(Type::Bool, Type::I8, Type::U8, Type::I16, Type::U16,
                                         Type::I32, Type::I64, Type::F32, Type::F64, Type::Ptr,
                                         Type::Ref, Type::Narrow),
                         [](const auto& test) { return std::string(typeName(test.param)); });

}  // namespace
}  // namespace weir
