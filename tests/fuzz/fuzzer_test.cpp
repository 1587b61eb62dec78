// The fuzzer's own parts: a fuzzer that covers little, or cannot fail, passes in silence.
#include <algorithm>
#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <llvm/ADT/StringRef.h>

#include "ir/analysis/cfg.h"
#include "ir/analysis/verifier.h"
#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "tests/fuzz/generator/program.h"
#include "tests/fuzz/minimize.h"
#include "tools/shrink/shrink.h"

namespace weir::fuzz {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

bool isIrreducible(const Function& function) {
  const Cfg cfg(function);
  return std::ranges::any_of(cfg.order(), [&](RegionId from) {
    return std::ranges::any_of(function[from].successors, [&](const Edge& edge) {
      return cfg.isBackEdge(from, edge.region) && !cfg.dominates(edge.region, from);
    });
  });
}

TEST(Generator, CoversTheSourceInstructionsAndRoundTrips) {
  const auto model = preset::createModel({});
  std::set<Op> opcodes;
  std::set<Type> elements;
  bool sawIrreducible = false;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const auto module = parseModule(*model, generateProgram(seed, Style::Adversarial, 300).text());
    ASSERT_TRUE(module.ok()) << module.status();
    for (const Function& function : module->functions()) {
      ASSERT_EQ(verify(*module, function), absl::OkStatus());
      sawIrreducible |= isIrreducible(function);
      for (const NodeId id : function.nodeIds()) {
        opcodes.insert(function[id].op);
        if (function[id].op == Op::StoreElem) elements.insert(function[id].storage);
      }
    }
    const std::string text = printModule(*module);
    ASSERT_EQ(printModule(*parseModule(*model, text)), text) << "seed " << seed;
  }
  // Only the model's bodies and the passes write the others.
  using enum Op;
  const std::set<Op> lowered = {Dead,    Forward, Encode,  Decode, GcTest,    FillChunk, CopyChunk,
                                GcState, GcCall,  Barrier, Init,   InitArray, Same,      AddressOf,
                                AsRef,   FillRaw, CopyRaw, CasRaw, Publish,   JumpTable};
  for (size_t index = 0; index < kOpTable.size(); ++index) {
    const auto op = static_cast<Op>(index);
    EXPECT_TRUE(opcodes.contains(op) || lowered.contains(op) || isCheck(op)) << infoOf(op).name;
  }
  for (unsigned i = 0; i < kTypeCount; ++i) {
    const auto type = static_cast<Type>(i);
    EXPECT_EQ(elements.contains(type), kElementTypes.contains(type)) << typeName(type);
  }
  EXPECT_TRUE(sawIrreducible);
}

TEST(Generator, BarrierFreeCodeLeavesTheHeapAlone) {
  const std::string subject = generateProgram(1, Style::BarrierFree, 2000).subject;
  for (const char* instruction : {" load", " store", " new"}) {
    EXPECT_THAT(subject, Not(HasSubstr(instruction)));
  }
}

std::string programWithBody(std::string_view body) {
  return "func @setup() -> ref {\nentry:\n  return null\n}\n"
         "func @digest(%root: ref) -> i64 {\nentry:\n  return 0\n}\n"
         "func @body(%root: ref, %seed: i64) -> i64 {\nentry:\n" +
         std::string(body) + "}\n";
}

TEST(Judge, FindsAResultThatDiffers) {
  const std::string program =
      programWithBody("  %flag = gc.flag marking\n  %result = zext.i64 %flag\n  return %result\n");
  const std::vector<Configuration> configurations = {
      plainConfiguration(),
      heldConfiguration(preset::Collector::Brooks, runtime::HeldPhase::Marking)};
  const Verdict verdict = judge(program, configurations);
  EXPECT_EQ(verdict.finding, Finding::Mismatch);
  EXPECT_EQ(verdict.configuration, 1);
  EXPECT_EQ(verdict.detail, "expected @body: 0, @digest: 0; found @body: 1, @digest: 0");
  EXPECT_FALSE(ignoresCollector(program, plainConfiguration()));
}

TEST(Judge, BlamesAnEndlessLoopOnTheRightSide) {
  using namespace std::chrono_literals;
  const Configuration marking =
      heldConfiguration(preset::Collector::Brooks, runtime::HeldPhase::Marking);
  EXPECT_EQ(
      judge(programWithBody("  jump loop\nloop:\n  jump loop\n"), {&marking, 1}, {50ms}).finding,
      Finding::Unusable);
  const std::string waits = programWithBody(
      "  jump loop\nloop:\n  %flag = gc.flag marking\n  branch %flag, loop, done\ndone:\n  return "
      "0\n");
  EXPECT_EQ(judge(waits, {&marking, 1}, {.subject = 50ms}).finding, Finding::Timeout);
}

TEST(Shrinker, KeepsOnlyWhatTheFailureNeeds) {
  const auto fails = [](const std::string& text) {
    return text.find(" xchg") != std::string::npos;
  };
  std::string program;
  // In @body, as a helper may never be called.
  const auto bodyOf = [](const std::string& text) {
    return llvm::StringRef(text).split("func @body").second.split("\n}").first.str();
  };
  for (uint64_t seed = 0; !fails(bodyOf(program)); ++seed) {
    program = generateProgram(seed, Style::Adversarial, 200).text();
  }
  const std::string shrunk = shrink(*preset::createModel({}), program, fails);
  EXPECT_TRUE(fails(shrunk));
  EXPECT_LT(std::ranges::count(shrunk, '\n'), 50) << shrunk;
}

TEST(Minimizer, TellsFailuresApartButNotTheirPlaces) {
  using enum Finding;
  // Those in one row are the same failure.
  const std::vector<std::vector<Verdict>> rows = {
      {{Mismatch, 0, "expected @body: 7, @digest: 1; found @body: -12, @digest: 2"},
       {Mismatch, 1, "expected @body: 0, @digest: 0; found @body: 1, @digest: 0"}},
      {{Mismatch, 0, "expected @body: 7, @digest: 1; found @body: 7, @digest: 2"},
       {Mismatch, 0,
        "expected @body: trap null at line 3, @digest: 1; "
        "found @body: trap null at line 3, @digest: 5"}},
      {{Mismatch, 0,
        "expected @body: 7, @digest: 1; found @body: trap null at line 9, @digest: 1"}},
      {{Mismatch, 0,
        "expected @body: 7, @digest: 1; found @body: trap bounds at line 9, @digest: 1"}},
      {{Mismatch, 0,
        "expected @body: trap null at line 9, @digest: 1; found @body: 7, @digest: 1"}},
      {{Mismatch, 0, "trap stack-overflow at line 4"}},
      {{FailedCheck, 0, "barrier check failed in @body, 'store' at line 80: 'satb' is missing"},
       {FailedCheck, 0, "barrier check failed in @helper2, 'store' at line 4: 'satb' is missing"}},
      {{FailedCheck, 0, "barrier check failed in @body, 'store' at line 80: 'card' is missing"}},
      {{FailedCheck, 0, "pass 'loops' broke @body: region r12 (exit) is unreachable"},
       {FailedCheck, 0, "pass 'loops' broke @body: region r3 () is unreachable"}},
      {{FailedCheck, 0, "pass 'inline' broke @body: region r12 (exit) is unreachable"}},
      {{FailedCheck, 0, "read the stale reference 0xfe0010a8"},
       {FailedCheck, 0, "read the stale reference 0x7f00c0"}},
      {{Crash, 0, "Segmentation fault"}},
      {{Crash, 0, "Aborted"}}};
  for (const auto& row : rows) {
    for (const auto& other : rows) {
      EXPECT_EQ(isSameFailure(row.front(), other.back()), &row == &other)
          << row.front().detail << "\n"
          << other.back().detail;
    }
  }
}

TEST(Minimizer, DoesNotDriftToAnotherFailure) {
  const std::string program = programWithBody(
      "  %a = mul %seed, %seed\n  %b = popcount %a\n  %c = bswap %b\n  return %c\n");
  // Without the `popcount`, every program fails too, but not in the same way.
  for (const auto& [finding, first, other] :
       {std::tuple{Finding::FailedCheck, "pass 'loops' broke @body", "pass 'inline' broke @body"},
        std::tuple{Finding::Mismatch, "expected @body: 1; found @body: 2",
                   "expected @body: 1; found @body: trap null at line 2"}}) {
    const auto trial = [&](const std::string& text, const Configuration&) {
      return Verdict{finding, 0, text.find("popcount") != std::string::npos ? first : other};
    };
    const Failure least = minimize({program, plainConfiguration(), {finding, 0, first}}, trial);
    EXPECT_EQ(least.verdict.detail, first);
    EXPECT_THAT(least.program, HasSubstr("popcount"));
    EXPECT_THAT(least.program, Not(HasSubstr("bswap")));
  }
}

}  // namespace
}  // namespace weir::fuzz
