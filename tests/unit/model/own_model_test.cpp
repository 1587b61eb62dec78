// Models unlike the presets, through the pipeline, the checkers and every engine.
#include <bit>
#include <set>

#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/fuzz/generator/program.h"
#include "tests/unit/model/machine.h"

namespace weir::test {
namespace {

const std::string kLogging =
#include "tests/unit/model/logging.model.inc"
    ;

/// The example with other layouts, and more barriers.
std::string loggingWith(const std::string& declarations) {
  return absl::StrReplaceAll(kLogging, {{"thread { anchor: 0, state: 88 }", declarations}});
}

const std::string kRoomy = R"(
  references based $base
  objects { header_size: 20, alignment: 32, minimum_size: 32, array_length: 16, array_data: 24 }
  thread { anchor: -70000, state: 70001, flags: { evacuation: -1 }, x86_register: 3
           aarch64_register: 21 }
)";
const std::string kCompact = R"(
  objects { minimum_size: 8, array_length: 4, array_data: 8 }
  thread { anchor: 40000, state: -300, x86_register: 12, aarch64_register: 19 }
)";

// The word at offset 8 counts the slots that refer to the object.
const std::string kCounting = R"(
  barrier release { site: before_ref_store }
  barrier retain { site: after_ref_store }
  func @release(%object: ref, %offset: i64) {
    call @count(%object, %offset, -1)
    return
  }
  func @retain(%object: ref, %offset: i64, %value: ref) {
    call @count(%object, %offset, 1)
    return
  }
  func @count(%object: ref, %offset: i64, %step: i32) {
    %held = load_raw.narrow [%object + %offset]
    %empty = cmp.eq %held, null
    branch %empty, done, update
  update:
    %target = decode %held
    fetch_add_raw.i32 [%target + 8], %step
    jump done
  done:
    return
  }
)";

// The i32 at offset 12 is the distance to the object's copy.
const std::string kFollow = R"(
  func @follow(%value: ref) -> ref {
    %empty = cmp.eq %value, null
    branch %empty, done, move
  move:
    %distance = load_raw.i32 [%value + 12]
    %bytes = sext.i64 %distance
    %from = address_of %value
    %to = add %from, %bytes
    %copy = as_ref %to
    return %copy
  done:
    return null
  }
)";
const std::string kLoadBarrier = kFollow + R"(
  barrier loaded { site: loaded_ref, mask: evacuation|weak_roots, elide: on_null_test }
  func @loaded(%value: ref, %object: ref, %offset: i64) -> ref {
    %copy = call @follow(%value)
    return %copy
  }
)";
const std::string kStoreBarrier =
    kFollow + "barrier follow { site: stored_ref, mask: evacuation, elide: keep_first }\n";

std::string batched(const std::string& model) {
  return absl::StrReplaceAll(model, {{"keep_first }\n\nfunc @log", R"(keep_first
    batch: { read: @read, reserve: @reserve, append: @append, commit: @commit, entries: 2 } }
  func @read() -> ptr {
    %thread = thread
    %cursor = load_raw.ptr [%thread + $cursor]
    return %cursor
  }
  func @reserve(%cursor: ptr) -> ptr { return %cursor }
  func @append(%cursor: ptr, %object: ref, %offset: i64) -> ptr {
    %old = load_raw.narrow [%object + %offset]
    store_raw.narrow [%cursor], %old
    %next = add %cursor, $referenceSize
    return %next
  }
  func @commit(%cursor: ptr) {
    %thread = thread
    store_raw.ptr [%thread + $cursor], %cursor
    return
  }
  func @log)"}});
}

/// Leaves the array it gives as [a, c, c, c, d, null, null, b], having overwritten e.
const std::string kShuffle = R"(
  struct Box { id: i32 }
  func @box(%all: ref, %at: i32, %id: i32) noinline {
    %box = new Box
    store Box.id %box, %id
    store_elem.ref %all, %at, %box
    return
  }
  func @main() -> ref {
    %all = new_array.ref 8
    call @box(%all, 0, 1)
    call @box(%all, 7, 2)
    call @box(%all, 4, 3)
    call @box(%all, 5, 4)
    call @box(%all, 1, 5)
    %c = load_elem.ref %all, 4
    fill.ref %all, 1, 3, %c
    copy.ref %all, 4, %all, 3, 3
    fill.ref %all, 0, 0, null
    %lost = cas_elem.ref %all, 0, null, %c
    return %all
  })";

int32_t wordAt(uint64_t address) { return *std::bit_cast<const int32_t*>(address); }

uint64_t elementOf(const Machine& machine, uint64_t array, uint64_t index) {
  const GcModel& model = machine.model();
  return machine.referenceAt(array + model.objects.arrayDataOffset +
                             (index << model.refs.sizeShift()));
}

TEST(OwnModel, MadeTwinsKeepReferenceCountsExact) {
  Machine machine(loggingWith(kRoomy + kCounting));
  for (const Way& way : everyWay()) {
    SCOPED_TRACE(way.describe());
    const uint64_t all = machine.run(kShuffle, way).bits;
    EXPECT_EQ(all % 32, 0U);
    EXPECT_EQ(wordAt(all + 16), 8);
    std::vector<std::pair<int32_t, int32_t>> idsAndCounts;
    for (uint64_t i = 0; i < 8; ++i) {
      const uint64_t box = elementOf(machine, all, i);
      if (box != 0) idsAndCounts.emplace_back(wordAt(box + 20), wordAt(box + 8));
    }
    EXPECT_EQ(idsAndCounts,
              (decltype(idsAndCounts){{1, 1}, {3, 3}, {3, 3}, {3, 3}, {4, 1}, {2, 1}}));
  }
}

TEST(OwnModel, NoPassLosesOrRepeatsABarrierThatHasNoElisions) {
  Machine machine(loggingWith(kRoomy + kCounting));
  machine.setState(kMarking);
  for (uint64_t seed = 1; seed <= 8; ++seed) {
    const std::string source = fuzz::generateProgram(seed, fuzz::Style::Typical, 150).text();
    for (const Way& way : everyWay()) {
      machine.run(source, way);
      const auto counts = machine.referenceCounts();
      ASSERT_FALSE(counts.empty());
      for (const auto& [object, count] : counts) {
        ASSERT_EQ(wordAt(object + 8), count) << seed << ", " << way.describe();
      }
    }
  }
}

TEST(OwnModel, AMaskIsTestedInTheStateWordIfThereIsNoFlag) {
  for (const std::string& text : {kLogging, batched(loggingWith(kCompact))}) {
    Machine machine(text);
    for (const Way& way : everyWay()) {
      SCOPED_TRACE(way.describe());
      machine.setState(kAllStateBits & ~kMarking);
      machine.run(kShuffle, way);
      EXPECT_THAT(machine.log(), testing::IsEmpty());
      EXPECT_EQ(machine.run("func @main() -> bool {\n%m = gc.flag marking\nreturn %m\n}", way).bits,
                0U);
      machine.setState(kMarking);
      machine.run(kShuffle, way);
      std::set<int32_t> logged;
      for (const uint64_t box : machine.log()) logged.insert(box == 0 ? 0 : wordAt(box + 8));
      EXPECT_THAT(logged, testing::ElementsAre(0, 1, 3, 4, 5));
      EXPECT_EQ(machine.run("func @main() -> bool {\n%m = gc.flag marking\nreturn %m\n}", way).bits,
                1U);
    }
  }
}

TEST(OwnModel, AMadeTwinFiltersWhatACopyMoves) {
  const std::string source = R"(
    struct Box { id: i32 }
    func @forward(%from: ref, %to: ref) noinline {
      %start = address_of %from
      %end = address_of %to
      %bytes = sub %end, %start
      %distance = trunc.i32 %bytes
      store_raw.i32 [%from + 12], %distance
      return
    }
    func @main() -> ref {
      %old = new Box
      %new = new Box
      store Box.id %new, 7
      %source = new_array.ref 3
      %target = new_array.ref 3
      store_elem.ref %source, 2, %old
      call @forward(%old, %new)
      copy.ref %source, 1, %target, 0, 2
      return %target
    })";
  for (const std::string& barrier : {kLoadBarrier, kStoreBarrier}) {
    Machine machine(loggingWith(kRoomy + barrier));
    for (const Way& way : everyWay()) {
      SCOPED_TRACE(way.describe());
      for (const StateMask state : {StateMask{0}, kEvacuation}) {
        machine.setState(state);
        const uint64_t target = machine.run(source, way).bits;
        EXPECT_EQ(elementOf(machine, target, 0), 0U);
        EXPECT_EQ(wordAt(elementOf(machine, target, 1) + 20), state == 0 ? 0 : 7);
      }
    }
  }
}

TEST(OwnModel, GeneratedProgramsGiveTheSameResultsEveryWay) {
  constexpr uint64_t kSeedsPerModel = 6;
  uint64_t seed = 0;
  for (const std::string& text :
       {batched(loggingWith(kCompact)), loggingWith(kRoomy + kCounting + kStoreBarrier),
        batched(loggingWith(kRoomy + kLoadBarrier + "marks_alone\n"))}) {
    Machine machine(text);
    for (uint64_t i = 0; i < kSeedsPerModel; ++i) {
      const std::string source = fuzz::generateProgram(++seed, fuzz::Style::Typical, 150).text();
      machine.setState(std::array<StateMask, 3>{0, kMarking, kEvacuation}[i % 3]);
      const Outcome expected = machine.run(source, {Way::Form::Source});
      ASSERT_FALSE(expected.trap);
      for (const Way& way : everyWay()) {
        EXPECT_EQ(machine.run(source, way).bits, expected.bits) << seed << ", " << way.describe();
      }
    }
  }
}

}  // namespace
}  // namespace weir::test
