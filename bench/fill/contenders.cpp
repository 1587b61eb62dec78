#include "bench/fill/contenders.h"

#include <bit>
#include <cstring>

#include <llvm/Support/Alignment.h>

#include "bench/support.h"
#include "ir/presets/presets.h"
#include "ir/text/parser.h"

namespace weir::bench {
namespace {

constexpr size_t kPage = 4096;
constexpr uint64_t kValue = 0x5A;

// The same loop as in Fills.java. The lists are plain memory, so that a round has nothing to set
// up.
constexpr std::string_view kLoop = R"(
func @fill_{0}(%array: ref, %starts: ptr, %counts: ptr, %calls: i32, %value: {1}) {{
entry:
  jump loop(0)
loop(%i: i32):
  %more = cmp.lt %i, %calls
  branch %more, body, done
body:
  %at = zext.i64 %i
  %from = load_raw.i32 [%starts + %at*4]
  %count = load_raw.i32 [%counts + %at*4]
  %to = add %from, %count
  fill.{0} %array, %from, %to, %value
  %next = add %i, 1
  jump loop(%next)
done:
  return
}}
)";

// Out of line, so that every contender is called by the same instructions.
[[gnu::noinline]] void callForEach(backend::FillFunction fill, uint8_t* buffer,
                                   const Workload& workload) {
  const uint32_t* starts = workload.starts.data();
  const size_t size = size_t{1} << workload.sizeShift;
  for (const uint32_t count : workload.counts) fill(buffer + (*starts++ * size), kValue, count);
}

}  // namespace

Array::Array(size_t bytes)
    : memory_(bytes + (2 * kPage)),
      elements_(&memory_[llvm::offsetToAlignedAddr(memory_.data(), llvm::Align(kPage)) + kPage]) {}

uint64_t Array::reference() const {
  return std::bit_cast<uint64_t>(elements_ - preset::kArrayDataOffset);
}

void Array::setLength(size_t length) {
  const auto narrow = static_cast<uint32_t>(length);
  std::memcpy(elements_ - preset::kArrayDataOffset + preset::kArrayLengthOffset, &narrow,
              sizeof narrow);
}

Contender calling(backend::FillFunction fill, const Array& buffer) {
  return
      [fill, &buffer](const Workload& workload) { callForEach(fill, buffer.elements(), workload); };
}

WeirFills::WeirFills(backend::Cpu cpu)
    : model_(preset::createModel({.refs = {.mode = RefMode::Wide}})) {
  // The collector stays idle and asks for no poll, so no slow path runs.
  RuntimeBindings bindings;
  for (const RuntimeEntry& entry : model_->entries) bindings[entry.name] = nullptr;
  engine_ = orExit(Engine::create(*model_, bindings, cpu));
  std::string text;
  for (const Type type : {Type::I8, Type::I16, Type::I32, Type::I64}) {
    text += fmt::format(kLoop, typeName(type), typeName(loadedType(type)));
  }
  Module module = orExit(parseModule(*model_, text));
  loops_ = orExit(engine_->compile(module));
}

Contender WeirFills::callingStubs(const Array& buffer) const {
  return [this, &buffer](const Workload& workload) {
    callForEach(std::bit_cast<backend::FillFunction>(stub(workload.sizeShift)), buffer.elements(),
                workload);
  };
}

Contender WeirFills::compiled(Array& buffer) const {
  return [this, &buffer](const Workload& workload) {
    preset::Thread thread;
    const std::array<uint64_t, 5> arguments = {
        buffer.reference(), std::bit_cast<uint64_t>(workload.starts.data()),
        std::bit_cast<uint64_t>(workload.counts.data()), workload.counts.size(), kValue};
    if (loops_->invoke(&thread, static_cast<FunctionId>(workload.sizeShift), arguments).trap) {
      fail("a fill trapped");
    }
  };
}

}  // namespace weir::bench
