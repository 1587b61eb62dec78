// The interpreter alone, on a runtime of a few lines.
#include "interp/interpreter.h"

#include <bit>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "tests/unit/support/must.h"

namespace weir::interp {
namespace {

using test::must;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

constexpr std::string_view kStructs =
    "struct Box { id: i64, link: ref }\nstruct Other { id: i64 }\n";

/// A thread with one buffer to allocate from, whose every poll is taken.
class Machine : preset::Thread {
 public:
  explicit Machine(std::string_view source, preset::Collector collector = preset::Collector::None,
                   HeapMonitor* monitor = nullptr)
      : model_(preset::createModel({collector, {RefMode::Based, base()}})),
        module_(must(parseModule(*model_, std::string(source) + "\n" + std::string(kStructs)))),
        plan_(module_, {{"poll", poll}, {"allocate", refuse}}),
        environment_(module_),
        interpreter_(plan_, environment_, static_cast<preset::Thread*>(this), monitor) {
    pollRequested = 1;
    allocationTop = base() + preset::kObjectAlignment;
    allocationLimit = base() + (heap_.size() * sizeof(uint64_t));
    satbCursor = std::bit_cast<uintptr_t>(log_.data());
    satbLimit = satbCursor + sizeof log_;
  }

  absl::StatusOr<Outcome> call(const std::vector<uint64_t>& arguments = {}) {
    return interpreter_.call(FunctionId{0}, arguments);
  }
  Environment& environment() { return environment_; }
  void collect() { poll(static_cast<preset::Thread*>(this), 0, 0, 0); }
  void setMarking() {
    state = kMarking;
    flags[std::countr_zero(kMarking)] = 1;
  }
  Counts counts() const { return interpreter_.counts(); }

  /// For each poll, the ids of the boxes that were roots.
  std::vector<std::vector<uint64_t>> rootsAtPolls;
  /// Whether a poll replaces each root by a copy, whose id is 100 higher.
  bool copiesRoots = false;

 private:
  uint64_t base() const { return std::bit_cast<uint64_t>(heap_.data()); }

  static uint64_t poll(void* thread, uint64_t /*unused*/, uint64_t /*unused*/,
                       uint64_t /*unused*/) {
    auto& self = *static_cast<Machine*>(static_cast<preset::Thread*>(thread));
    std::vector<uint64_t>& ids = self.rootsAtPolls.emplace_back();
    self.interpreter_.visitRoots([&](uint64_t address) {
      const auto* box = std::bit_cast<const uint64_t*>(address);
      ids.push_back(box[1]);
      if (!self.copiesRoots) return address;
      auto* copy =
          std::bit_cast<uint64_t*>(std::exchange(self.allocationTop, self.allocationTop + 24));
      std::copy_n(box, 3, copy);
      copy[1] += 100;
      return std::bit_cast<uint64_t>(copy);
    });
    return 0;
  }
  static uint64_t refuse(void* /*thread*/, uint64_t /*size*/, uint64_t /*unused*/,
                         uint64_t /*unused*/) {
    return 0;
  }

  std::vector<uint64_t> heap_ = std::vector<uint64_t>(512, ~uint64_t{0});
  std::array<uint32_t, 16> log_{};
  std::unique_ptr<GcModel> model_;
  Module module_;
  ModulePlan plan_;
  Environment environment_;
  Interpreter interpreter_;
};

void expectTrap(std::string_view body, TrapKind kind, uint32_t line) {
  SCOPED_TRACE(body);
  const Outcome outcome = must(Machine("func @f() {\n" + std::string(body) + "\nreturn\n}").call());
  ASSERT_TRUE(outcome.trap);
  EXPECT_EQ(outcome.trap->kind, kind);
  EXPECT_EQ(outcome.trap->line, line);
}

TEST(Interpreter, RootsAreExactlyTheReferencesStillToBeUsed) {
  Machine machine(R"(
func @f(%left: bool) -> i64 stage(polled) {
  %a = new Box
  %b = new Box
  %c = new Box
  store Box.id %a, 1
  store Box.id %b, 2
  store Box.id %c, 3
  safepoint
  branch %left, one, two
one:
  safepoint
  jump join(%a)
two:
  safepoint
  jump join(%b)
join(%chosen: ref):
  call @g(%c)
  %id = load Box.id %chosen
  safepoint
  return %id
}
func @g(%box: ref) stage(polled) {
  safepoint
  store Box.link %box, null
  safepoint
  return
})");
  EXPECT_EQ(must(machine.call({0})).bits, 2U);
  EXPECT_THAT(machine.rootsAtPolls,
              ElementsAre(UnorderedElementsAre(1, 2, 3), UnorderedElementsAre(2, 3),
                          UnorderedElementsAre(2, 3), ElementsAre(2), IsEmpty()));
}

TEST(Interpreter, ResumesWithMovedRootsWideAndNarrow) {
  Machine machine(R"(
func @f() -> i64 stage(polled) {
  %box = new Box
  store Box.id %box, 1
  store Box.link %box, %box
  %narrow = load_raw.narrow [%box + 16]
  safepoint
  %wide = decode %narrow
  %first = load Box.id %wide
  %second = load Box.id %box
  %sum = add %first, %second
  return %sum
})");
  machine.copiesRoots = true;
  EXPECT_EQ(must(machine.call()).bits, 202U);
}

TEST(Interpreter, PollsOnBackEdgesCallsAndFillsUntilTheFunctionHasPolls) {
  const auto pollsAt = [](const std::string& stage, const std::string& last) {
    Machine machine(
        "func @f() stage(" + stage + ") {\njump loop(0)\nloop(%i: i32):\n" +
        "%next = add %i, 1\n%more = cmp.lt %next, 5\nbranch %more, loop(%next), done\n" +
        "done:\n" + last + "\nreturn\n}\nfunc @g() stage(" + stage + ") {\nreturn\n}");
    must(machine.call());
    return machine.counts().callsOf("poll");
  };
  EXPECT_EQ(pollsAt("source", "call @g()"), 5U);
  EXPECT_EQ(pollsAt("polled", "call @g()"), 0U);
  EXPECT_GT(pollsAt("source", "%a = new_array.ref 3\nfill.ref %a, 0, 3, null"), 4U);
}

TEST(Interpreter, AppliesBarriersUntilTheFunctionHasThem) {
  const auto countsAt = [](const std::string& stage, bool marking) {
    Machine machine(
        "func @f() {\n%box = new Box\ncall @g(%box)\nreturn\n}\n"
        "func @g(%box: ref) stage(" +
            stage +
            ") {\n"
            "store Box.link %box, %box\nstore Box.link %box, null\nreturn\n}",
        preset::Collector::Shenandoah);
    if (marking) machine.setMarking();
    must(machine.call());
    return machine.counts();
  };
  const Counts idle = countsAt("source", false);
  EXPECT_EQ(idle.stateTests, 2U);
  EXPECT_EQ(idle.barrierBodies, 0U);
  const Counts marking = countsAt("source", true);
  EXPECT_EQ(marking.barrierBodies, 2U);
  EXPECT_EQ(marking.runsOf("satb.mid"), 2U);
  EXPECT_EQ(marking.runsOf("satb.log"), 1U);  // Only the second store overwrites a reference.
  EXPECT_EQ(countsAt("barriers", true).stateTests, 0U);
}

TEST(Interpreter, CountsWhatRuns) {
  Machine machine(R"(
func @f() stage(barriers) {
  %thread = thread
  %flag = gc.flag marking
  branch %flag, done, test
test:
  %state = gc.state
  %set = gc.test %state, marking|evacuation
  store_raw.u8 [%thread], 0
  branch %set, done, done
done:
  %unused = barrier.weak null, null, 0
  return
})",
                  preset::Collector::Shenandoah);
  must(machine.call());
  const Counts counts = machine.counts();
  EXPECT_EQ(counts.stateTests, 5U);  // The weak barrier has three flags.
  EXPECT_EQ(counts.loads, 5U);
  EXPECT_EQ(counts.stores, 1U);
  EXPECT_EQ(counts.branches, 3U);
  EXPECT_EQ(counts.runsOf("test"), 1U);
}

TEST(Interpreter, ZeroesNewObjects) {
  Machine machine(R"(
func @f() -> i64 {
  %box = new Box
  %array = new_array.i64 3
  %id = load Box.id %box
  %last = load_elem.i64 %array, 2
  %any = or %id, %last
  return %any
})");
  EXPECT_EQ(must(machine.call()).bits, 0U);
}

TEST(Interpreter, AWrongStructOrElementTypeTraps) {
  expectTrap("%o = new Box\n%x = load Other.id %o", TrapKind::Type, 3);
  expectTrap("%o = new Other\nstore Box.link %o, null", TrapKind::Type, 3);
  expectTrap("%o = new Box\n%x = length %o", TrapKind::Type, 3);
  expectTrap("%o = new Box\n%x = load_elem.i64 %o, 0", TrapKind::Type, 3);
  expectTrap("%a = new_array.i64 1\n%x = load Box.id %a", TrapKind::Type, 3);
  expectTrap("%a = new_array.i32 4\n%x = load_elem.ref %a, 0", TrapKind::Type, 3);
  expectTrap("%a = new_array.i8 4\nfill.i64 %a, 0, 4, 0", TrapKind::Type, 3);
}

TEST(Interpreter, ATrapInABodyHasTheLineOfItsSite) {
  expectTrap("safepoint\n%a = new_array.i64 100000", TrapKind::OutOfMemory, 3);
}

TEST(Interpreter, RecursesWithoutTheHostStackUpToALimit) {
  Machine machine(R"(func @f(%n: i64) -> i64 stage(polled) {
  %end = cmp.eq %n, 0
  branch %end, done, deeper
done:
  return 0
deeper:
  %less = sub %n, 1
  %below = call @f(%less)
  %sum = add %below, 1
  return %sum
})");
  const Outcome tooDeep = must(machine.call({Interpreter::kMostFrames}));
  EXPECT_TRUE(tooDeep.trap && tooDeep.trap->kind == TrapKind::StackOverflow);
  EXPECT_EQ(must(machine.call({Interpreter::kMostFrames - 1})).bits, Interpreter::kMostFrames - 1);
}

std::string errorOf(const std::string& body, HeapMonitor* monitor = nullptr) {
  Machine machine("func @f() {\n" + body + "\nreturn\n}", preset::Collector::None, monitor);
  return std::string(machine.call().status().message());
}

TEST(Interpreter, ABrokenPromiseIsAnErrorAndNotATrap) {
  EXPECT_EQ(errorOf("%x = load Box.id null, unchecked"),
            "@f, line 2: this 'load' is marked unchecked, but needs its null check");
  EXPECT_THAT(errorOf("%a = new_array.i8 1\nstore_elem.i8 %a, 1, 0, unchecked"),
              HasSubstr("needs its bounds check"));
  EXPECT_THAT(errorOf("%x = div const.i32 1, 0, unchecked"), HasSubstr("needs its divide check"));
  EXPECT_THAT(errorOf("gc.call flush_satb()"), HasSubstr("'flush_satb' is not bound"));
}

class MockMonitor : public HeapMonitor {
 public:
  MOCK_METHOD(void, beforeAccess, (), (override));
  MOCK_METHOD(bool, mayRead, (uint64_t, size_t, size_t), (override));
  MOCK_METHOD(bool, mayWrite, (uint64_t), (override));
  MOCK_METHOD(bool, mayStore, (uint64_t), (override));
};

TEST(Interpreter, AsksTheMonitorAboutEachAccessButALength) {
  using testing::_;
  using testing::Return;
  testing::StrictMock<MockMonitor> monitor;
  EXPECT_CALL(monitor, beforeAccess()).Times(3);
  EXPECT_CALL(monitor, mayRead(_, 18, 2)).WillOnce(Return(true));
  EXPECT_CALL(monitor, mayWrite(_)).WillOnce(Return(true));
  EXPECT_CALL(monitor, mayStore(testing::Ne(0))).WillOnce(Return(false));
  EXPECT_EQ(errorOf("%a = new_array.i16 2\n%n = load_raw.i32 [%a + 8]\n%x = load_elem.i16 %a, 1\n"
                    "%o = new Box\nstore Box.link %o, %a",
                    &monitor),
            "@f, line 6: this access uses a stale reference");
}

uint64_t idOf(const uint64_t* box) { return box[1]; }
uint64_t twiceIdOf(const uint64_t* box) { return 2 * box[1]; }

TEST(Interpreter, AnExternIsBoundLateWhileItsArgumentsMoveAndIsRebound) {
  Machine machine(R"(extern @read(ref) -> i64
func @f() -> i64 stage(polled) {
  %box = new Box
  store Box.id %box, 1
  %id = call @read(%box)
  return %id
})");
  EXPECT_EQ(must(machine.call()).trap.value_or(Trap{}).kind, TrapKind::Unbound);
  machine.copiesRoots = true;
  machine.environment().hooks.onUnbound = [&](void* /*thread*/, std::string_view name) {
    EXPECT_EQ(name, "read");
    machine.collect();
    machine.environment().bind(SymbolId{0}, std::bit_cast<const void*>(&idOf));
  };
  EXPECT_EQ(must(machine.call()).bits, 101U);
  machine.environment().bind(SymbolId{0}, std::bit_cast<const void*>(&twiceIdOf));
  EXPECT_EQ(must(machine.call()).bits, 2U);
}

TEST(Interpreter, TheTrapHookSeesOnlyTheCatchingFrameAndMayDecline) {
  Machine machine(R"(func @f() -> i64 stage(polled) {
  %kept = new Box
  store Box.id %kept, 1
  call @g(null), catches
  %exception = caught
  %id = load Box.id %kept
  return %id
}
func @g(%nothing: ref) stage(polled) {
  %lost = new Box
  store Box.id %lost, 2
  store Box.link %nothing, %lost
  store Box.id %lost, 3
  return
})");
  uint64_t exception = 0;
  machine.environment().hooks.onTrap = [&](void* /*thread*/, Trap trap) {
    EXPECT_EQ(trap.line, 12U);
    machine.collect();
    return exception;
  };
  EXPECT_EQ(must(machine.call()).trap.value_or(Trap{TrapKind::Type, 0}).kind, TrapKind::Null);
  exception = 8;
  EXPECT_EQ(must(machine.call()).bits, 1U);
  EXPECT_THAT(machine.rootsAtPolls, ElementsAre(ElementsAre(1), ElementsAre(1)));
}

TEST(Interpreter, AJumpTableChecksItsIndex) {
  Machine machine("func @f(%i: i32) stage(expanded) {\njump_table %i, [a, a]\na:\nreturn\n}");
  EXPECT_TRUE(machine.call({1}).ok());
  EXPECT_THAT(machine.call({2}).status().ToString(), HasSubstr("has no entry 2"));
  EXPECT_THAT(machine.call({~0U}).status().ToString(), HasSubstr("has no entry -1"));
}

}  // namespace
}  // namespace weir::interp
