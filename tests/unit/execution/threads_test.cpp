// Compiled and interpreted mutators on one shared graph, with the collector running beside them.
#include <atomic>
#include <thread>
#include <vector>

#include <gtest/gtest.h>

#include "tests/unit/support/must.h"
#include "tests/unit/support/session.h"

namespace weir::test {
namespace {

// 64 slots hold chains of 8 nodes, with the values 0 to 511. A thread owns a chain by exchanging it
// for null. It takes two, moves a node each way, replaces that node by a copy, and puts each chain
// in whichever slot is empty. It also reads chains that it does not own, and counts its steps by
// swapping in a new counter object.
constexpr std::string_view kSource = R"(
struct World { slots: ref, steps: ref, recent: weak }
struct Node { value: i64, negated: i64, next: ref }
struct Counter { count: i64 }

func @node(%value: i64, %next: ref) -> ref {
  %node = new Node
  %negated = neg %value
  store Node.value %node, %value
  store Node.negated %node, %negated
  store Node.next %node, %next
  return %node
}

func @setup() -> ref {
  %world = new World
  %slots = new_array.ref 64
  %steps = new Counter
  store World.slots %world, %slots
  store World.steps %world, %steps
  jump loop(0)
loop(%i: i32):
  %index = and %i, 63
  %head = load_elem.ref %slots, %index
  %value = sext.i64 %i
  %node = call @node(%value, %head)
  store_elem.ref %slots, %index, %node
  %next = add %i, 1
  %more = cmp.lt %next, 512
  branch %more, loop(%next), done
done:
  return %world
}

func @take(%slots: ref, %start: i32) -> ref {
  jump loop(%start)
loop(%i: i32):
  %index = and %i, 63
  %chain = xchg_elem.ref %slots, %index, null
  %next = add %i, 1
  %taken = cmp.eq %chain, null
  branch %taken, loop(%next), done
done:
  return %chain
}

func @put(%slots: ref, %start: i32, %chain: ref) {
  jump loop(%start)
loop(%i: i32):
  %index = and %i, 63
  %placed = cas_elem.ref %slots, %index, null, %chain
  %next = add %i, 1
  branch %placed, done, loop(%next)
done:
  return
}

; 0 for null and for a whole node.
func @damage(%node: ref) -> i64 {
  %none = cmp.eq %node, null
  branch %none, done(0), look
look:
  %value = load Node.value %node
  %negated = load Node.negated %node
  %sum = add %value, %negated
  jump done(%sum)
done(%result: i64):
  return %result
}

func @count(%world: ref) {
  jump retry
retry:
  %old = load World.steps %world
  %count = load Counter.count %old
  %new = new Counter
  %more = add %count, 1
  store Counter.count %new, %more
  %won = cas World.steps %world, %old, %new
  branch %won, done, retry
done:
  return
}

; Gives 0 unless it saw a damaged node.
func @churn(%world: ref, %seed: i32, %steps: i32) -> i64 {
  jump loop(0, %seed, 0)
loop(%i: i32, %random: i32, %seen: i64):
  %slots = load World.slots %world
  %here = shr %random, 8
  %there = shr %random, 16
  %a = call @take(%slots, %here)
  %b = call @take(%slots, %there)
  %a2 = load Node.next %a
  %b2 = load Node.next %b
  %a3 = load Node.next %a2
  %b3 = load Node.next %b2
  store Node.next %a, null
  store Node.next %b, null
  %moved = load Node.value %a
  %copy = call @node(%moved, %b3)
  store Node.next %a2, %copy
  store Node.next %b2, %b
  store Node.next %b, %a3
  call @put(%slots, %there, %a2)
  call @put(%slots, %here, %b2)
  call @count(%world)

  %peek = shr %random, 26
  %other = load_elem.ref %slots, %peek
  %recent = load World.recent %world
  store World.recent %world, %a
  %first = call @damage(%other)
  %second = call @damage(%recent)
  %both = or %first, %second
  %all = or %seen, %both
  %scaled = mul %random, 1664525
  %stirred = add %scaled, 1013904223
  %next = add %i, 1
  %more = cmp.lt %next, %steps
  branch %more, loop(%next, %stirred, %all), done
done:
  return %all
}

func @steps(%world: ref) -> i64 {
  %counter = load World.steps %world
  %count = load Counter.count %counter
  return %count
}

; The sum of (value + 1) squared.
func @checksum(%world: ref) -> i64 {
  %slots = load World.slots %world
  jump slot(0, 0)
slot(%i: i32, %before: i64):
  %head = load_elem.ref %slots, %i
  jump walk(%head, %before)
walk(%node: ref, %total: i64):
  %value = load Node.value %node
  %above = add %value, 1
  %square = mul %above, %above
  %sum = add %total, %square
  %rest = load Node.next %node
  %end = cmp.eq %rest, null
  branch %end, advance, walk(%rest, %sum)
advance:
  %next = add %i, 1
  %more = cmp.lt %next, 64
  branch %more, slot(%next, %sum), done
done:
  return %sum
}
)";

constexpr uint64_t kChecksum = 512 * 513 * 1025 / 6;
constexpr unsigned kThreads = 4;
constexpr uint64_t kStepsPerCall = 200;

/// Churns on four threads until `cycles` more concurrent cycles have ended.
void churnThrough(const Configuration& configuration, uint64_t cycles) {
  SCOPED_TRACE(configuration.describe());
  Session session(kSource, configuration);
  runtime::Runtime& runtime = session.runtime();
  runtime::Handle world(runtime);
  // Attaching for each call also has threads come and go in every phase.
  const auto call = [&](std::string_view name, std::vector<uint64_t> arguments) {
    runtime::Mutator mutator(runtime);
    if (name != "setup") arguments.insert(arguments.begin(), world.get());
    const absl::StatusOr<Outcome> outcome =
        session.program().call(mutator, session.functionNamed(name), arguments);
    EXPECT_TRUE(outcome.ok() && !outcome->trap) << name << ": " << outcome.status();
    if (name == "setup") world.set(must(outcome).bits);
    return outcome.ok() ? outcome->bits : 0;
  };
  call("setup", {});

  std::atomic<uint64_t> calls = 0;
  {
    std::vector<std::jthread> mutators;
    for (unsigned index = 0; index < kThreads; ++index) {
      mutators.emplace_back([&](const std::stop_token& stop) {
        do {
          const auto seed = static_cast<uint32_t>(++calls * 0x9e3779b9);
          EXPECT_EQ(call("churn", {seed, kStepsPerCall}), 0U);
        } while (!stop.stop_requested());
      });
    }
    // Waiting for a call between cycles keeps them from racing ahead of descheduled mutators.
    while (runtime.statistics().cycles < cycles && session.failure().empty()) {
      const uint64_t before = calls;
      runtime.collectConcurrently();
      while (calls == before) std::this_thread::yield();
    }
  }
  ASSERT_EQ(session.failure(), "");
  EXPECT_EQ(call("checksum", {}), kChecksum);
  EXPECT_EQ(call("steps", {}), calls * kStepsPerCall);
  const runtime::MutatorCounts counts = runtime.statistics().mutators;
  EXPECT_GT(counts.satbEntries, 0U);
  EXPECT_EQ(counts.evacuateCalls > 0, runtime.options().collector != preset::Collector::G1);
}

Configurations concurrentCollectors(const Configuration& base) {
  Configurations list = withEachCollector({base});
  std::erase_if(list, [](const Configuration& configuration) {
    return configuration.runtime.collector == preset::Collector::None;
  });
  return list;
}

TEST(Threads, CompiledMutatorsKeepTheChecksumThroughAThousandCycles) {
  for (const Configuration& configuration : concurrentCollectors({})) {
    churnThrough(configuration, 1000);
  }
}

TEST(Threads, EveryReferenceModeKeepsTheChecksum) {
  for (const Configuration& configuration :
       withEachRefMode(concurrentCollectors({.barriers = BarrierMode::Separate}))) {
    churnThrough(configuration, 50);
  }
}

TEST(Threads, EveryOtherProcessorKeepsTheChecksum) {
  for (const backend::Cpu cpu : otherCpus()) {
    for (const Configuration& configuration : concurrentCollectors({.cpu = cpu})) {
      churnThrough(configuration, 50);
    }
  }
}

TEST(Threads, InterpretedMutatorsKeepTheChecksum) {
  for (const Configuration& configuration : concurrentCollectors({.form = Form::Source})) {
    churnThrough(configuration, 50);
  }
}

TEST(Threads, StressFindsNothingWrong) {
  for (const Form form : {Form::Source, Form::Native}) {
    for (const Configuration& configuration : underStress(concurrentCollectors({.form = form}))) {
      churnThrough(configuration, 30);
    }
  }
}

}  // namespace
}  // namespace weir::test
