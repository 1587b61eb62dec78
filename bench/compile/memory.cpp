// compile_memory: the most memory that a compile holds, for each of compile_bench's inputs.
//
// It counts what passes through malloc, and so is a program of its own: that would slow a timing.
// To that it adds all the stack that the compile writes, where short tables lie.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <malloc.h>

#include "bench/compile/inputs.h"
#include "bench/support.h"
#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "jit/engine.h"
#include "runtime/runtime.h"

namespace {

// The allocator's functions have no other place to count in.
thread_local ptrdiff_t heldBytes = 0;  // NOLINT(*-avoid-non-const-global-variables)
thread_local ptrdiff_t peakBytes = 0;  // NOLINT(*-avoid-non-const-global-variables)

void* hold(void* block) {
  heldBytes += static_cast<ptrdiff_t>(malloc_usable_size(block));
  peakBytes = std::max(peakBytes, heldBytes);
  return block;
}

void* release(void* block) {
  heldBytes -= static_cast<ptrdiff_t>(malloc_usable_size(block));
  return block;
}

constexpr size_t kPaintedWords = (size_t{128} << 10) / sizeof(uint64_t);
constexpr size_t kWordsInLine = 8;
constexpr size_t kOwnFrameWords = 32;
constexpr uint64_t kPaint = 0xA5C3'96E1'5A3C'691E;

/// Marks the stack that the caller's next call will use, and returns its lowest word.
[[gnu::noinline]] const volatile uint64_t* paintStack() {
  volatile uint64_t* const lowest =
      static_cast<uint64_t*>(__builtin_frame_address(0)) - kOwnFrameWords - kPaintedWords;
  for (size_t i = kPaintedWords; i-- > 0;) lowest[i] = kPaint;
  return lowest;
}

/// The bytes of the cache lines that have been written since.
size_t touchedBytes(const volatile uint64_t* lowest) {
  size_t lines = 0;
  for (size_t first = 0; first < kPaintedWords; first += kWordsInLine) {
    bool isTouched = false;
    for (size_t i = 0; i < kWordsInLine; ++i) isTouched |= lowest[first + i] != kPaint;
    lines += isTouched ? 1 : 0;
  }
  return lines * kWordsInLine * sizeof(uint64_t);
}

}  // namespace

// NOLINTBEGIN: these are glibc's names.
#pragma GCC visibility push(default)
extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void* __libc_memalign(size_t, size_t);
void __libc_free(void*);

void* malloc(size_t size) noexcept { return hold(__libc_malloc(size)); }
void* calloc(size_t count, size_t size) noexcept { return hold(__libc_calloc(count, size)); }
void* realloc(void* old, size_t size) noexcept { return hold(__libc_realloc(release(old), size)); }
void* aligned_alloc(size_t unit, size_t size) noexcept { return hold(__libc_memalign(unit, size)); }
void free(void* block) noexcept { __libc_free(release(block)); }
}
#pragma GCC visibility pop
// NOLINTEND

int main(int argc, char** argv) {
  using namespace weir;
  using namespace weir::bench;
  if (argc > 2) fail("usage: compile_memory [REGEX]");
  std::setvbuf(stdout, nullptr, _IONBF, 0);  // Its buffer would be counted.
  const auto model = preset::createModel({});
  const auto engine = orExit(Engine::create(*model, runtime::Runtime::bindings()));
  const std::vector<InputSet> sets = makeInputSets(argc == 2 ? argv[1] : "");
  // The peak includes the graph, the copy that the API makes of it, and whatever earlier compiles
  // have kept.
  const ptrdiff_t before = heldBytes;
  for (const InputSet& set : sets) {
    double bytes = 0;
    double instructions = 0;
    for (const Input& input : set.inputs) {
      const Module source = orExit(parseModule(*model, input.timed));
      peakBytes = heldBytes;
      Module module = source;
      const volatile uint64_t* const stack = paintStack();
      orExit(engine->compile(module));
      bytes += static_cast<double>(peakBytes - before + touchedBytes(stack));
      instructions += static_cast<double>(countInstructions(input.timed));
    }
    fmt::print("{} {:.0f}\n", set.name, bytes / instructions);
  }
}
