#include <fmt/core.h>
#include <gmock/gmock.h>

#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "jit/generate_code.h"
#include "jit/targets.h"
#include "passes/regalloc/allocate_registers.h"
#include "passes/regalloc/checker.h"
#include "tests/unit/support/must.h"

namespace weir::test {
namespace {

using backend::Allocation;
using backend::Move;
using testing::HasSubstr;

/// `count` values that are live through a loop which does not use them, and a reference that it
/// does.
std::string valuesAroundLoop(int count) {
  std::string text = "struct S { n: i64, next: ref }\nfunc @f(%s: ref, %a: ref) -> i64 {\nentry:\n";
  for (int i = 0; i < count; ++i) text += fmt::format("  %v{0} = load_elem.i64 %a, {0}\n", i);
  text += R"(  jump loop(%s, 1)
loop(%at: ref, %hash: i64):
  %n = load S.n %at
  %scaled = mul %hash, %n
  %next = load S.next %at
  %more = cmp.ne %next, null
  branch %more, loop(%next, %scaled), done
done:
)";
  for (int i = 0; i < count; ++i)
    text += fmt::format("  store_elem.i64 %a, {}, %v{}\n", count + i, i);
  return text + "  store S.next %s, %s\n  return %scaled\n}\n";
}

class RegallocTest : public testing::Test {
 protected:
  void allocate(const std::string& source) {
    Module module = must(parseModule(*model, source));
    must(runPipeline(module, {}, Stage::Expanded));
    const Function& function = module[FunctionId{}];
    const Cfg cfg(function);
    machine = target.select(module, function, cfg, Schedule(function, cfg), {});
    allocation = must(regalloc::allocateRegisters(machine, target.registers));
    must(regalloc::checkAllocation(machine, target.registers, allocation));
  }

  std::string complaint(const Allocation& changed) const {
    return std::string(regalloc::checkAllocation(machine, target.registers, changed).message());
  }

  std::unique_ptr<GcModel> model = preset::createModel({.collector = preset::Collector::None});
  const backend::Target& target = *must(targetFor(backend::kHostArchitecture));
  backend::MachineFunction machine;
  Allocation allocation;
};

bool touchesMemory(const Move& move) { return !move.from.isRegister() || !move.to.isRegister(); }

TEST_F(RegallocTest, SpillsAroundALoopAndNotInIt) {
  allocate(valuesAroundLoop(40));
  EXPECT_GT(allocation.slotCount, 0U);
  EXPECT_LE(allocation.slotCount, 42U);
  int loopBlocks = 0;
  for (const backend::Block& block : machine.blocks) {
    if (block.frequency < 2) continue;
    ++loopBlocks;
    for (uint32_t at = block.instructions.first; at < block.instructions.end; ++at) {
      EXPECT_TRUE(llvm::none_of(allocation.movesBefore(at), touchesMemory));
    }
    for (const uint32_t edge : block.successors.indices()) {
      if (machine.successors[edge].frequency < 2) continue;
      EXPECT_TRUE(llvm::none_of(allocation.movesOnEdge(edge), touchesMemory));
    }
  }
  EXPECT_GT(loopBlocks, 0);
}

TEST_F(RegallocTest, SpilledValuesCrossBetweenVersionsWithoutCopies) {
  constexpr int kCount = 24;
  std::string text = "struct S { next: ref }\nfunc @f(%a: ref) {\nentry:\n";
  for (int i = 0; i < kCount; ++i) text += fmt::format("  %v{0} = load_elem.ref %a, {0}\n", i);
  for (int i = 0; i < kCount; ++i)
    text += fmt::format("  %n{0} = new S\n  store S.next %v{0}, %n{0}\n", i);
  model = preset::createModel({});
  allocate(text + "  return\n}\n");
  ASSERT_GT(machine.phis.size(), size_t{kCount});
  ASSERT_GT(allocation.slotCount, 0U);
  for (uint32_t index = 0; index < machine.blocks.size() && !machine.blocks[index].isCold;
       ++index) {
    for (const uint32_t edge : machine.blocks[index].successors.indices()) {
      if (machine.blocks[machine.successors[edge].block].isCold) continue;
      EXPECT_TRUE(llvm::none_of(allocation.movesOnEdge(edge), touchesMemory));
    }
  }
}

TEST_F(RegallocTest, TheCheckerCatchesEveryLostSpill) {
  allocate(valuesAroundLoop(40));
  int spills = 0;
  for (size_t i = 0; i < allocation.moves.size(); ++i) {
    if (allocation.moves[i].to.isRegister()) continue;
    Allocation changed = allocation;
    changed.moves[i].to = changed.moves[i].from;
    EXPECT_THAT(complaint(changed), HasSubstr("is not where"));
    ++spills;
  }
  EXPECT_GT(spills, 0);
}

TEST_F(RegallocTest, TheCheckerCatchesEveryMissingRoot) {
  allocate(valuesAroundLoop(4));
  ASSERT_GE(allocation.roots.size(), 3U);
  for (size_t i = 0; i < allocation.roots.size(); ++i) {
    Allocation changed = allocation;
    changed.roots[i] = {changed.roots[i].value, backend::Register::None, false};
    EXPECT_THAT(complaint(changed), HasSubstr("is not where its use expects it"));
  }
}

TEST_F(RegallocTest, TheCheckerCatchesSharedSlotsAndUnsavedRegisters) {
  allocate(valuesAroundLoop(40));
  Allocation shared = allocation;
  std::ranges::fill(shared.slots, 0);
  EXPECT_THAT(complaint(shared), HasSubstr("is not where"));
  Allocation unsaved = allocation;
  unsaved.usedCalleeSaved = {};
  EXPECT_THAT(complaint(unsaved), HasSubstr("not saved"));
}

}  // namespace
}  // namespace weir::test
