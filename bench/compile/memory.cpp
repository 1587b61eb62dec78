// compile_memory: the most memory that a compile holds, for each of compile_bench's inputs.
//
// It counts what passes through malloc, and so is a program of its own: that would slow a timing.
#include <algorithm>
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
  const auto model = preset::createModel({});
  const auto engine = orExit(Engine::create(*model, runtime::Runtime::bindings()));
  const std::vector<InputSet> sets = makeInputSets(argc == 2 ? argv[1] : "");
  // The peak includes the graph, and whatever earlier compiles have kept.
  const ptrdiff_t before = heldBytes;
  for (const InputSet& set : sets) {
    double bytes = 0;
    double instructions = 0;
    for (const Input& input : set.inputs) {
      Module module = orExit(parseModule(*model, input.timed));
      peakBytes = heldBytes;
      orExit(engine->compile(module));
      bytes += static_cast<double>(peakBytes - before);
      instructions += static_cast<double>(countInstructions(input.timed));
    }
    fmt::print("{} {:.0f}\n", set.name, bytes / instructions);
  }
}
