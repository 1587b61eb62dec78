// A libFuzzer target: any bytes are a class file or an Error.
#include "examples/jvm/classfile/bytecode.h"
#include "examples/jvm/classfile/error.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace weir::jvm;
  std::unique_ptr<const ClassFile> file;
  try {
    file = ClassFile::parse({data, data + size});
  } catch (const Error&) {
    return 0;
  }
  // What parses must be safe to walk.
  for (const Member& method : file->methods) {
    if (method.code.empty() || method.localCount > 64) continue;
    liveLocals(decode(*file, method), method.localCount);
  }
  return 0;
}
