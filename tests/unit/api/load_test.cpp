// An engine under load: very many functions, and several threads.
#include <fstream>
#include <malloc.h>
#include <thread>
#include <unistd.h>

#include "tests/unit/api/fixture.h"

#ifdef WEIR_SANITIZED
#include <sanitizer/allocator_interface.h>
#endif

namespace weir::jit {
namespace {

int64_t increment(int64_t x) { return x + 1; }

/// Compiles, runs and frees a function with a name, an extern and a global of its own.
void useOnce(Engine& engine, int64_t number) {
  const std::string suffix = std::to_string(number);
  Module module(engine.model());
  const Function f = module.addFunction("function" + suffix, {Type::I64}, Type::I64);
  const Global global = module.addGlobal("global" + suffix, Type::I64);
  Builder b(module, f);
  Value value =
      b.call(module.addExtern("extern" + suffix, {Type::I64}, Type::I64), {b.parameter(0)});
  // Code of several sizes leaves holes of several sizes.
  for (int64_t i = 0; i < number % 7; ++i) {
    value = b.call(module.addExtern("shared", {Type::I64}, Type::I64), {value});
  }
  b.storeGlobal(global, value);
  b.ret(b.add(value, b.i64(number)));
  must(b.finish());

  const Code code = must(engine.compile(module));
  must(engine.bind("extern" + suffix, increment));
  must(engine.bind("alias" + suffix, code, f));
  const uint64_t* storage = must(engine.global("global" + suffix, Type::I64));
  FrameAnchor thread;
  const int64_t expected = 11 + (number % 7);
  if (must(code.entry<int64_t, int64_t>(f))(&thread, 10) != expected + number ||
      *storage != static_cast<uint64_t>(expected)) {
    throw std::runtime_error("function " + suffix + " is wrong");
  }
  must(engine.unbind("extern" + suffix));
  engine.release("global" + suffix);
}

struct Footprint {
  Footprint() {
    std::ifstream("/proc/self/statm") >> mapped >> resident;
    mapped *= getpagesize();
    resident *= getpagesize();
  }

#ifdef WEIR_SANITIZED
  int64_t heap = static_cast<int64_t>(__sanitizer_get_current_allocated_bytes());
#else
  int64_t heap = static_cast<int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd);
#endif
  int64_t mapped = 0;
  int64_t resident = 0;
};

// A leak of one byte for each function would show in the heap, and of sixteen in the code memory.
TEST(Load, MemoryStaysFlatOver100000Functions) {
  constexpr int kWarmUp = 1000;
  Engine engine = must(Engine::create(Model()));
  must(engine.bind("shared", increment));
  for (int i = 0; i < kWarmUp; ++i) useOnce(engine, i);
  const Footprint before;
  for (int i = 0; i < 100000; ++i) useOnce(engine, kWarmUp + i);
  const Footprint after;
  EXPECT_LT(after.heap - before.heap, 64 << 10);
  // An emulator has its cache of translations, and AddressSanitizer holds freed memory back.
#if !defined(WEIR_EMULATED_HOST) && !defined(WEIR_SANITIZED)
  EXPECT_GT(before.resident, 0);
  EXPECT_LT(after.resident - before.resident, 1 << 20);
  EXPECT_LT(after.mapped - before.mapped, 1 << 20);
#endif
}

uint64_t neverRuns(void*, uint64_t, uint64_t, uint64_t) { std::abort(); }

TEST(Load, FourThreadsCompileAtOnce) {
  Engine plain = must(Engine::create(Model()));
  must(plain.bind("shared", increment));

  // One module, with barriers, a loop and an allocation, which all threads read.
  const Model model = must(Model::preset({}));
  const Module shared = must(Module::parse(model, R"(
    struct Node { next: ref, other: ref }
    func @copy(%list: ref) -> ref {
      jump loop(%list, null)
    loop(%node: ref, %done: ref):
      %copy = new Node
      %other = load Node.other %node
      %next = load Node.next %node
      store Node.other %copy, %other
      store Node.other %node, %done
      %more = cmp.ne %next, null
      branch %more, loop(%next, %copy), end
    end:
      return %copy
    })"));
  EngineOptions options;
  for (const RuntimeEntry& entry : model.entries()) options.bindings[entry.name] = neverRuns;
  std::vector<Engine> engines;
  std::vector<uint64_t> sizes;
  for (const std::string& architecture : runnableArchitectures()) {
    options.target.architecture = architecture;
    engines.push_back(must(Engine::create(model, options)));
    sizes.push_back(must(engines.back().compile(shared)).statistics().codeSize);
  }

  std::vector<std::jthread> threads;
  for (int64_t index = 0; index < 4; ++index) {
    threads.emplace_back([&, index] {
      for (int64_t i = 0; i < 200; ++i) {
        useOnce(plain, (i * 4) + index);
        must(plain.bind("shared", increment));
        const size_t which = static_cast<size_t>(i) % engines.size();
        const Code code = must(engines[which].compile(shared, {.verify = i % 16 < 2}));
        EXPECT_EQ(code.statistics().codeSize, sizes[which]);
        if (i % 50 == 0) must(Engine::create(must(Model::preset({})), options));
      }
    });
  }
}

}  // namespace
}  // namespace weir::jit
