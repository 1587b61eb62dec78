// The entries that libFuzzer calls. WEIR_CHECK names one of the functions in checks.h.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include <fmt/core.h>
#include <llvm/Support/xxhash.h>

#include "tests/fuzz/libfuzzer/checks.h"
#include "tests/fuzz/libfuzzer/mutate.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  // Only a change to the first line changes the choice, so an input keeps its coverage.
  const auto choice = static_cast<uint8_t>(llvm::xxh3_64bits(text.substr(0, text.find('\n'))));
  const auto fate = weir::fuzz::WEIR_CHECK(text, choice);
  if (fate.ok()) return 0;
  fmt::print(stderr, "{}\n", std::string(fate.status().message()));
  std::abort();
}

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity,
                                          unsigned seed) {
  if (seed % 3 == 0) return LLVMFuzzerMutate(data, size, capacity);
  char* text = reinterpret_cast<char*>(data);
  return weir::fuzz::mutate({text, size}, seed).copy(text, capacity);
}
// NOLINTEND(readability-identifier-naming)
