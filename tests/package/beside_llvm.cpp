// Uses Weir and the whole of LLVM in one process.
#include <cstdio>
#include <dlfcn.h>
#include <llvm-c/Core.h>
#include <llvm-c/Support.h>
#include <string_view>

#include "weir/weir_c.h"

namespace {

bool llvmWorks() {
  const char* const arguments[] = {"beside_llvm", "--inline-threshold=1"};
  LLVMParseCommandLineOptions(2, arguments, "");
  LLVMModuleRef module = LLVMModuleCreateWithName("peer");
  LLVMAddFunction(module, "f", LLVMFunctionType(LLVMInt32Type(), nullptr, 0, 0));
  char* text = LLVMPrintModuleToString(module);
  const bool isThere = std::string_view(text).find("declare i32 @f()") != std::string_view::npos;
  LLVMDisposeMessage(text);
  LLVMDisposeModule(module);
  return isThere;
}

// Both have this function. If Weir's copy stood in for LLVM's, only the same version would work.
bool llvmKeepsItsOwnSupport() {
  Dl_info place{};
  return dladdr(dlsym(RTLD_DEFAULT, "_ZN4llvm13StringMapImpl11RehashTableEj"), &place) != 0 &&
         std::string_view(place.dli_fname).find("libLLVM") != std::string_view::npos;
}

bool succeeds(weir_error* error) {
  if (error == nullptr) return true;
  std::puts(weir_error_message(error));
  weir_error_free(error);
  return false;
}

// An error on the way shows that exceptions inside the library still find their handlers.
bool weirWorks() {
  constexpr const char* kText = "func @f() -> f64 {\n return 2.5\n}";
  weir_model* model = nullptr;
  weir_module* module = nullptr;
  weir_engine* engine = nullptr;
  weir_code* code = nullptr;
  weir_frame_anchor thread{};
  weir_outcome outcome{};
  const bool ran =
      succeeds(weir_model_plain(&model)) &&
      !succeeds(weir_module_parse(model, "func", "meant to fail", &module)) &&
      succeeds(weir_module_parse(model, kText, nullptr, &module)) &&
      succeeds(weir_engine_new(model, nullptr, &engine)) &&
      succeeds(weir_compile(engine, module, nullptr, &code)) &&
      succeeds(weir_invoke(code, &thread, weir_code_find(code, "f"), nullptr, 0, &outcome));
  weir_code_free(code);
  weir_engine_free(engine);
  weir_module_free(module);
  weir_model_free(model);
  return ran && outcome.bits == 0x4004000000000000;
}

}  // namespace

int main() { return llvmKeepsItsOwnSupport() && weirWorks() && llvmWorks() ? 0 : 1; }
