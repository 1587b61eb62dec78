// What a language runtime needs beyond structs and stacks.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/unit/runtime/test_heap.h"

namespace weir::runtime {
namespace {

using testing::HasSubstr;

constexpr uint32_t kNodeArray = 100;

/// Runs `test` under stress, which fails on any lost or stale reference.
template <typename Test>
void underStress(Test test) {
  for (const Collector collector : kCollectors) {
    for (const uint64_t seed : {0, 1, 2}) {
      Options options = optionsFor(collector);
      options.stress = true;
      options.seed = seed;
      options.onVerificationFailure = [](std::string_view fault) { ADD_FAILURE() << fault; };
      SCOPED_TRACE(describe(options));
      const auto runtime = makeRuntime(options);
      ASSERT_TRUE(runtime->registerArray(kNodeArray, Type::Ref).ok());
      TestThread thread(*runtime);
      test(*runtime, thread);
    }
  }
}

TEST(SharedRoots, AreKeptAndUpdatedWithoutBarriers) {
  underStress([](Runtime& runtime, TestThread& thread) {
    Address global = 0;
    const SharedRoots roots(runtime, [&](const RootVisitor& visit) {
      if (global != 0) global = visit(global);
    });
    for (int64_t value = 1; value <= 60; ++value) {
      const Address node = thread.newNode(value);
      thread.access.storeRef(node, kLeft, global);
      global = node;
    }
    thread.roots[0] = global;
    EXPECT_EQ(thread.sumOfList(0), sumUpTo(60));
  });
}

TEST(SharedRoots, AreNotVisitedOnceDestroyed) {
  const auto runtime = makeRuntime(optionsFor(Collector::None));
  unsigned visits = 0;
  {
    const SharedRoots roots(*runtime, [&](const RootVisitor&) { ++visits; });
    runtime->collectFully();
  }
  const unsigned before = visits;
  runtime->collectFully();
  EXPECT_GT(before, 0);
  EXPECT_EQ(visits, before);
}

TEST(TaggedArrays, RejectBadTypes) {
  const auto runtime = makeRuntime(optionsFor(Collector::None));
  const auto error = [&](uint32_t tag, Type element) {
    return std::string(runtime->registerArray(tag, element).message());
  };
  EXPECT_EQ(error(kNodeArray, Type::Ref), "");
  EXPECT_EQ(error(kNodeArray, Type::Ref), "");
  EXPECT_EQ(error(preset::arrayTag(Type::I32), Type::I32), "");
  EXPECT_THAT(error(kNodeArray, Type::I32), HasSubstr("another layout"));
  EXPECT_THAT(error(kNode, Type::I32), HasSubstr("another layout"));
  EXPECT_THAT(error(preset::arrayTag(Type::I32), Type::F32), HasSubstr("the tag must be"));
  EXPECT_THAT(error(101, Type::Weak), HasSubstr("no array holds"));
  EXPECT_FALSE(runtime->registerStruct(kNodeArray, {16, {}, {}}).ok());
  TestThread thread(*runtime);
  EXPECT_EQ(thread.access.allocateArray(kNode, 1), 0);
  EXPECT_EQ(thread.access.allocateArray(102, 1), 0);
}

TEST(Clone, KeepsTheTagAndTheReferences) {
  underStress([](Runtime& /*runtime*/, TestThread& thread) {
    HostAccess& access = thread.access;
    std::vector<Address>& roots = thread.roots;
    roots[0] = access.allocateArray(kNodeArray, 3);
    thread.pushNodes(1, 4);
    access.storeWeak(roots[1], kWeak, access.loadRef(roots[1], kLeft));
    for (int round = 0; round < 40; ++round) {
      roots[1] = access.clone(roots[1]);
      access.storeRef(roots[0], thread.element(2), std::exchange(roots[1], 0));
      roots[0] = access.clone(roots[0]);
      roots[1] = access.loadRef(roots[0], thread.element(2));
    }
    EXPECT_EQ(HostAccess::tagOf(roots[0]), kNodeArray);
    EXPECT_EQ(HostAccess::lengthOf(roots[0]), 3);
    EXPECT_EQ(thread.sumOfList(1), sumUpTo(4));
    EXPECT_TRUE(access.same(access.loadWeak(roots[1], kWeak), access.loadRef(roots[1], kLeft)));
  });
}

}  // namespace
}  // namespace weir::runtime
