// Code in the embedder's own memory, and what observers hear of code.
#include <set>
#include <sys/mman.h>

#include "ir/presets/presets.h"
#include "jit/relocatable_module.h"
#include "tests/unit/execution/embedder.h"

namespace weir::test {
namespace {

using testing::HasSubstr;
using testing::IsSupersetOf;

// Uses every kind of symbol. The parameters stay in their registers across the runtime entry,
// whose veneer must leave them alone.
constexpr std::string_view kSource = R"(
global @counter: i64
extern @bound(i64) -> i64
func @helper(%b: ref) -> i64 noinline {
  %v = load Box.value %b
  return %v
}
func @f(%x: i64, %b: ref, %bytes: ptr) -> i64 {
  gc.call poll()
  %t = thread
  %h = call @host(%t, %x)
  %v = call @helper(%b)
  %stub = address @bound
  %w = call_indirect.i64 %stub(%v)
  fill_raw.i8 [%bytes], 1, %x
  %real = convert.f64 %x
  %rest = rem %real, 7.0
  %r = convert.i64 %rest
  store_global @counter, %r
  %known = cmp.ne %h, 0
  guard %known, 1(%w)
  %sum = add %w, %h
  return %sum
})";

/// Memory that is beyond the reach of every call and address in the engine's.
class FarMemory {
 public:
  static constexpr size_t kSize = 1U << 16;

  explicit FarMemory(const void* engineCode) {
    constexpr uintptr_t kDistance = uintptr_t{16} << 30;
    const auto origin = reinterpret_cast<uintptr_t>(engineCode);
    for (uintptr_t step = 1; bytes_.empty(); ++step) {
      void* mapped = mmap(std::bit_cast<void*>((origin + (step * kDistance)) / 2 & -kSize), kSize,
                          PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      const auto at = reinterpret_cast<uintptr_t>(mapped);
      if (mapped == MAP_FAILED || step > 100) throw std::runtime_error("no memory is far enough");
      if (std::max(at, origin) - std::min(at, origin) >= kDistance / 2) {
        bytes_ = {static_cast<uint8_t*>(mapped), kSize};
      } else {
        munmap(mapped, kSize);
      }
    }
  }
  FarMemory(const FarMemory&) = delete;
  FarMemory& operator=(const FarMemory&) = delete;
  ~FarMemory() { munmap(bytes_.data(), kSize); }

  uintptr_t address() const { return reinterpret_cast<uintptr_t>(bytes_.data()); }
  void install(std::span<const uint8_t> code) {
    std::ranges::copy(code, bytes_.begin());
    mprotect(bytes_.data(), kSize, PROT_READ | PROT_EXEC);
    char* start = reinterpret_cast<char*>(bytes_.data());
    __builtin___clear_cache(start, start + kSize);
  }

 private:
  std::span<uint8_t> bytes_;
};

class Linking : public Embedder {
 protected:
  RelocatableModule relocatable() { return must(engine().compileRelocatable(module, options())); }
  std::string errorAt(uintptr_t address, size_t size) {
    std::vector<uint8_t> buffer(size);
    const absl::Status status = engine().link(relocatable(), buffer, address).status();
    EXPECT_THAT(buffer, testing::Each(0));
    return std::string(status.message());
  }

  Module module = parse(kSource);
  FarMemory memory{engine().fillStub(0)};
};

TEST_P(Linking, NamesRelocationsAndListsStackMaps) {
  const RelocatableModule code = relocatable();
  const backend::ObjectCode& f = code.functions[1].code;
  std::set<std::string> calls;
  std::set<std::string> addresses;
  for (const backend::Relocation& relocation : f.relocations) {
    const bool isCall = relocation.kind == backend::Relocation::Kind::Call;
    (isCall ? calls : addresses).insert(code.nameOf(relocation.symbol));
  }
  EXPECT_THAT(calls, IsSupersetOf({"helper", "host", "fmod", "fill8", "exit", "trap"}));
  EXPECT_THAT(calls, testing::Contains(testing::StartsWith("gc.poll")));
  EXPECT_THAT(addresses, testing::Contains("counter"));
  const auto host = std::ranges::find(f.tables.sites, 11U, &backend::Site::line);
  ASSERT_NE(host, f.tables.sites.end());
  EXPECT_TRUE(host->hasStackMap());
  EXPECT_GE(host->roots.size(), 1U);
}

TEST_P(Linking, RunsCodeThatIsFarFromTheEngine) {
  const RelocatableModule code = relocatable();
  std::vector<uint8_t> buffer(code.linkedSize());
  Program program = named(module, must(engine().link(code, buffer, memory.address())));
  memory.install(buffer);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(program.code->code(FunctionId{0}).data()),
            memory.address());

  bind("bound", [](int64_t x) { return 10 * x; });
  onHost = [&](int64_t x) {
    EXPECT_THAT(backtrace(), testing::Contains("f:11"));
    collect();
    if (x == 1) anchor().exception = box(5);
    return x;
  };
  engine().setHooks(
      {.onSideExit = [](void*, const SideExit& exit) { return exit.frames[0].values[0] + 1; }});
  std::vector<uint8_t> filled(5000);
  const auto bytes = reinterpret_cast<uint64_t>(filled.data());
  EXPECT_EQ(run(program, "f", {5000, box(3), bytes}), "5030");
  EXPECT_THAT(filled, testing::Each(1));
  EXPECT_EQ(*hold("counter").storage(), 5000U % 7);
  EXPECT_EQ(run(program, "f", {0, box(3), bytes}), "31");
  EXPECT_EQ(run(program, "f", {1, box(3), bytes}), "exception 5, line 11");
  EXPECT_EQ(run(program, "f", {2, 0, bytes}), "null, line 5");

  // The engine's own code reaches it by an extern, and by an entry point.
  const Program caller = compile(R"(
extern @far(ref) -> i64
func @f(%b: ref, %entry: ptr) -> i64 {
  %t = thread
  %x = call @far(%b)
  %y = call_indirect.i64 %entry(%t, %b), host
  %sum = add %x, %y
  return %sum
})");
  must(hold("far").bind(*program.code, program["helper"]));
  const auto entry = reinterpret_cast<uint64_t>(must(program.code->entryPoint(program["helper"])));
  EXPECT_EQ(run(caller, "f", {box(4), entry}), "8");

  program = {};
  EXPECT_EQ(engine().functionAt(memory.address() + 1), nullptr);
  EXPECT_EQ(run(caller, "f", {box(4), 0}), "unbound, line 5");
}

TEST_P(Linking, RefusesABadPlaceAndLeavesTheBufferAlone) {
  const size_t size = relocatable().linkedSize();
  EXPECT_THAT(errorAt(memory.address(), size - 1), HasSubstr("but the buffer has"));
  EXPECT_THAT(errorAt(memory.address() + 8, size), HasSubstr("multiple of 64"));
  EXPECT_THAT(errorAt(0, size), HasSubstr("nonzero"));
  EXPECT_THAT(errorAt(-uintptr_t{64}, size), HasSubstr("cannot be the embedder's"));
  EXPECT_THAT(errorAt(reinterpret_cast<uintptr_t>(engine().fillStub(0)) & -uintptr_t{64}, size),
              HasSubstr("cannot be the embedder's"));

  std::vector<uint8_t> buffer(size);
  const auto first = must(engine().link(relocatable(), buffer, memory.address() + 64));
  for (const uintptr_t offset : {0, 64, 128}) {
    EXPECT_THAT(errorAt(memory.address() + offset, size), HasSubstr("overlap")) << offset;
  }
  EXPECT_EQ(engine().functionAt(memory.address() + 65), &first->installed(FunctionId{0}));

  RelocatableModule foreign = relocatable();
  const auto otherModel = preset::createModel({});
  foreign.model = otherModel.get();
  EXPECT_THAT(std::string(engine().link(foreign, buffer, 64).status().message()),
              HasSubstr("another GC model"));
}

class Names final : public CodeObserver {
 public:
  void onInstalled(const InstalledCode& code, std::span<const uint8_t> bytes) override {
    EXPECT_EQ(bytes.size(), code.memory.size());
    for (const InstalledFunction& function : code.functions) {
      if (!function.code.empty()) live.insert(function.name);
    }
  }
  void onFreed(const InstalledCode& code) override {
    for (const InstalledFunction& function : code.functions) live.erase(function.name);
  }

  std::set<std::string> live;
};

TEST_P(Linking, AnnouncesAllCode) {
  const auto names = std::make_shared<Names>();
  engine().addObserver(names);
  const std::set<std::string> stubs = names->live;
  EXPECT_THAT(stubs,
              IsSupersetOf({"enter", "trap", "call_host", "gc.poll", "fill8", "extern_stubs"}));
  {
    const Program program = compile(R"(
func @first() private {
  return
}
func @f() -> i64 {
  call @first()
  call @last()
  unreachable
}
func @last() private {
  return
})");
    must(program.code->entryPoint(program["f"]));
    std::set<std::string> expected = stubs;
    expected.insert({"f", "f.entry"});
    EXPECT_EQ(names->live, expected);
    EXPECT_EQ(run(program, "f"), "unreachable, line 8");
    EXPECT_THAT(std::string(hold("g").bind(*program.code, program["first"]).message()),
                HasSubstr("no code"));
  }
  EXPECT_EQ(names->live, stubs);
}

INSTANTIATE_TEST_SUITE_P(, Linking, testing::ValuesIn(allSettings()));

}  // namespace
}  // namespace weir::test
