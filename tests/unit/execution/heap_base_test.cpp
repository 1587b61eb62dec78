// An embedder may choose bases that the reference runtime never does. One from 2 to 4 GiB fits in
// 32 bits, but not in an immediate that is sign-extended.
#include <sys/mman.h>

#include <gtest/gtest.h>
#include <llvm/ADT/ScopeExit.h>

#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "jit/engine.h"
#include "tests/unit/support/mappable.h"
#include "tests/unit/support/must.h"

namespace weir::test {
namespace {

constexpr std::string_view kSource = R"(
struct Node { next: ref, value: i32 }
func @decode(%slot: ptr) -> ref {
  %narrow = load_raw.narrow [%slot]
  %object = decode %narrow
  return %object
}
func @encode(%slot: ptr, %object: ref) {
  %narrow = encode %object
  store_raw.narrow [%slot], %narrow
  return
}
func @through(%node: ref) -> i32 {
  store Node.next %node, %node
  fence
  %next = load Node.next %node
  %value = load Node.value %next
  return %value
}
)";

class Compiled {
 public:
  Compiled(uint64_t base, backend::Architecture architecture)
      : model_(preset::createModel(
            {.collector = preset::Collector::None, .refs = {RefMode::Based, base}})),
        module_(must(parseModule(*model_, kSource))) {
    RuntimeBindings bindings;
    for (const RuntimeEntry& entry : model_->entries) {
      bindings[entry.name] = [](void*, uint64_t, uint64_t, uint64_t) { return uint64_t{0}; };
    }
    engine_ = must(Engine::create(*model_, bindings, defaultCpu(architecture)));
    code_ = must(engine_->compile(module_, {.pipeline = {.verify = true}}));
  }

  uint64_t call(std::string_view name, const std::vector<uint64_t>& arguments) {
    return code_->invoke(&thread_, module_.findFunction(name).value_or(FunctionId{}), arguments)
        .bits;
  }

 private:
  preset::Thread thread_{};
  std::unique_ptr<GcModel> model_;
  Module module_;
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<CompiledModule> code_;
};

TEST(HeapBase, AnyBaseDecodesAndEncodesEveryReferenceAndNull) {
  for (const backend::Architecture architecture : runnableArchitectures()) {
    for (const uint64_t base : {0x7fff'0000UL, 0x8000'0000UL, 0xffff'0000UL, 0x1'0000'0000UL,
                                0x7f'8000'0000UL, 0x7fff'8123'4000UL}) {
      Compiled compiled(base, architecture);
      for (const uint32_t narrow : {0U, 1U, 0x7fff'ffffU, 0x8000'0000U, 0xffff'ffffU}) {
        SCOPED_TRACE(testing::Message() << std::hex << base << " and " << narrow);
        const uint64_t object = narrow == 0 ? 0 : base + (uint64_t{narrow} << RefEncoding::kShift);
        uint32_t slot = narrow;
        EXPECT_EQ(compiled.call("decode", {std::bit_cast<uint64_t>(&slot)}), object);
        slot = ~narrow;
        compiled.call("encode", {std::bit_cast<uint64_t>(&slot), object});
        EXPECT_EQ(slot, narrow);
      }
    }
  }
}

TEST(HeapBase, ABaseWithBit31SetFoldsIntoAnAccess) {
  if (!kCanMapShiftedHeap) GTEST_SKIP() << "AddressSanitizer holds the addresses above 2 GiB";
  constexpr uint64_t kBase = 0x9000'0000;
  constexpr uint64_t kObject = kBase + 64;
  constexpr size_t kSize = 4096;
  void* heap = mmap(std::bit_cast<void*>(kBase), kSize, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const auto unmap = llvm::make_scope_exit([&] { munmap(heap, kSize); });
  ASSERT_EQ(std::bit_cast<uint64_t>(heap), kBase);
  *std::bit_cast<int32_t*>(kObject + 12) = 42;
  for (const backend::Architecture architecture : runnableArchitectures()) {
    EXPECT_EQ(Compiled(kBase, architecture).call("through", {kObject}), 42U);
    EXPECT_EQ(*std::bit_cast<uint32_t*>(kObject + 8), 64U >> RefEncoding::kShift);
  }
}

}  // namespace
}  // namespace weir::test
