# libLLVM comes first, so that it also stands in for the static LLVMSupport behind Weir's libraries:
# two copies would register every option twice.
weir_executable(compile_bench
  SOURCES inputs.cpp llvm_peer.cpp main.cpp translate.cpp
  DEPENDS LLVM weir_bench_support weir_execution weir_generator)
