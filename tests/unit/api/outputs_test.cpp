// What a module gives besides code in an engine's memory.
#include <bit>
#include <elf.h>
#include <sys/mman.h>

#include "tests/unit/api/fixture.h"

namespace weir::jit {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kStores = R"(
  struct Pair { left: ref, right: ref }
  func @swap(%pair: ref) {
    %left = load Pair.left %pair
    %right = load Pair.right %pair
    store Pair.left %pair, %right
    store Pair.right %pair, %left
    safepoint
    return
  })";

std::vector<Op> opsAt(Stage stage, const Module& module, const CompileOptions& options = {}) {
  const ScheduledFunction function =
      must(must(module.optimize(stage, options)).schedule(module.findFunction("swap")));
  EXPECT_EQ(function.stage, stage);
  std::vector<Op> ops;
  for (const ScheduledNode& node : function.nodes) ops.push_back(node.op);
  return ops;
}

TEST(MiddleEnd, StopsAtEachStageAndLeavesTheOriginal) {
  const Module module = must(Module::parse(must(Model::preset({})), kStores));
  const std::string before = must(module.print());
  EXPECT_THAT(opsAt(Stage::Source, module), Contains(Op::CheckNull));
  EXPECT_THAT(opsAt(Stage::Source, module, {.passes = ""}), Not(Contains(Op::CheckNull)));
  EXPECT_THAT(opsAt(Stage::Polled, module), Contains(Op::Safepoint));
  EXPECT_THAT(opsAt(Stage::SlowPaths, module), Not(Contains(Op::Safepoint)));
  EXPECT_THAT(opsAt(Stage::SlowPaths, module), Not(Contains(Op::Barrier)));
  EXPECT_THAT(opsAt(Stage::Barriers, module), Contains(Op::GcTest));
  EXPECT_THAT(opsAt(Stage::Barriers, module, {.separateBarriers = true}),
              Not(Contains(Op::GcTest)));
  EXPECT_THAT(opsAt(Stage::Expanded, module, {.passes = ""}), Not(Contains(Op::Load)));
  EXPECT_EQ(must(module.print()), before);
  EXPECT_FALSE(module.optimize(static_cast<Stage>(9)).ok());
}

TEST(MiddleEnd, RefusesAFunctionThatItDropped) {
  const Module source = must(Module::parse(
      Model(), "func @f() private {\n return\n}\nfunc @main() {\n call @f()\n return\n}"));
  Module optimized = must(source.optimize());
  EXPECT_THAT(optimized.functions(), testing::ElementsAre(source.findFunction("main")));
  Builder b(optimized, optimized.addFunction("g", {}));
  b.call(source.findFunction("f"));
  EXPECT_THAT(messageOf(b.status()), HasSubstr("@f is private, and was dropped"));
}

/// A back end of a few lines, which sees only the schedule.
int64_t evaluate(const ScheduledFunction& function, std::vector<int64_t> arguments) {
  std::vector<std::optional<int64_t>> values(function.nodes.size());
  for (const ScheduledBlock* block = function.blocks.data();;) {
    for (size_t i = 0; i < arguments.size(); ++i) values[block->parameters.at(i)] = arguments[i];
    size_t edge = 0;
    for (const uint32_t id : block->nodes) {
      const ScheduledNode& node = function.nodes[id];
      const auto in = [&](size_t i) { return values[node.inputs.at(i)].value(); };
      switch (node.op) {
        case Op::Const: values[id] = node.immediate; break;
        case Op::Add: values[id] = in(0) + in(1); break;
        case Op::Cmp: values[id] = (in(0) == in(1)) == (node.condition == Condition::Eq); break;
        case Op::LoadRaw:
          values[id] =
              *std::bit_cast<int64_t*>(in(0) + (in(1) << node.indexShift) + node.immediate);
          break;
        case Op::Branch: edge = in(0) != 0 ? 0 : 1; break;
        case Op::Jump: break;
        case Op::Return: return in(0);
        default: throw std::runtime_error(std::string(infoOf(node.op).name));
      }
    }
    arguments.clear();
    for (const uint32_t id : block->edges.at(edge).arguments)
      arguments.push_back(values[id].value());
    block = &function.blocks.at(block->edges[edge].block);
  }
}

TEST(MiddleEnd, GivesAScheduleThatAnotherBackEndCanRun) {
  const Module module = must(Module::parse(Model(), R"(
    func @sum(%words: ptr) -> i64 {
      jump loop(0, 0)
    loop(%i: i64, %sum: i64):
      %word = load_raw.i64 [%words + %i*8 + 8]
      %end = cmp.eq %word, 0
      %more = add %sum, %word
      %next = add %i, 1
      branch %end, done, loop(%next, %more), probability 0.125
    done:
      return %sum
    })"));
  const std::array<int64_t, 5> words = {1000, 3, 4, 5, 0};
  const ScheduledFunction function = must(must(module.optimize()).schedule(module.functions()[0]));
  EXPECT_EQ(evaluate(function, {std::bit_cast<int64_t>(words.data())}), 12);
  EXPECT_NEAR(function.blocks[1].frequency, 8, 0.01);
}

class Output : public OnEachTarget {};
INSTANTIATE_ON_EACH_TARGET(Output);

TEST_P(Output, IsAssemblyWithNoEngine) {
  const Module stores = must(Module::parse(must(Model::preset({})), kStores));
  EXPECT_THAT(must(compileToAssembly(stores, {GetParam()})),
              HasSubstr(GetParam() == "x86_64" ? "r15" : "x28"));
}

TEST_P(Output, IsAnObjectFile) {
  const Module stores = must(Module::parse(must(Model::preset({})), kStores));
  const std::string object = must(compileToObject(stores, {GetParam()}));
  Elf64_Ehdr header{};
  object.copy(reinterpret_cast<char*>(&header), sizeof header);
  EXPECT_EQ(header.e_type, ET_REL);
  EXPECT_EQ(header.e_machine, GetParam() == "x86_64" ? EM_X86_64 : EM_AARCH64);
  EXPECT_THAT(object, HasSubstr("weir_stack_maps"));
}

int64_t negate(int64_t x) { return -x; }

TEST_P(Output, RunsInTheEmbeddersMemory) {
  const Module source = must(Module::parse(model, R"(
    extern @negate(i64) -> i64
    global @kept: ref
    func @helper(%x: i64) -> i64 noinline {
      %y = call @negate(%x)
      return %y
    }
    func @main(%x: i64, %object: ref) -> i64 {
      %y = call @helper(%x)
      store_global @kept, %object
      return %y
    })"));
  Engine engine = createEngine();
  must(engine.bind("negate", negate));
  const UnlinkedCode unlinked = must(engine.compileUnlinked(source, kVerified));

  const UnlinkedFunction main = unlinked.functions().at(1);
  const auto named = [&](std::string_view name) {
    return main.relocations.at(std::ranges::find(main.relocations, name, &Relocation::name) -
                               main.relocations.begin());
  };
  EXPECT_EQ(named("helper").origin, Relocation::Origin::Defined);
  EXPECT_EQ(named("kept").origin, Relocation::Origin::Declared);
  EXPECT_EQ(named("kept").kind, Relocation::Kind::Address);
  ASSERT_EQ(main.stackMaps.size(), 1U);
  EXPECT_EQ(main.stackMaps[0].returnOffset, named("helper").end);
  EXPECT_EQ(main.stackMaps[0].roots.size(), 1U);

  const size_t size = unlinked.size();
  auto* memory = static_cast<uint8_t*>(
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_NE(memory, MAP_FAILED);
  const auto address = std::bit_cast<uintptr_t>(memory);
  EXPECT_FALSE(engine.link(unlinked, {memory, size - 1}, address).ok());
  EXPECT_FALSE(engine.link(unlinked, {memory, size}, address + 4).ok());
  {
    const Code code = must(engine.link(unlinked, {memory, size}, address));
    ASSERT_EQ(mprotect(memory, size, PROT_READ | PROT_EXEC), 0);
    __builtin___clear_cache(std::bit_cast<char*>(memory), std::bit_cast<char*>(memory + size));
    EXPECT_EQ(must(code.bytes(code.find("helper"))).data(), memory);
    EXPECT_EQ(run(code, source.findFunction("main"), {UINT64_MAX, 0x40}), 1U);
    EXPECT_EQ(*must(engine.global("kept", Type::Ref)), 0x40U);
  }
  munmap(memory, size);
}

}  // namespace
}  // namespace weir::jit
