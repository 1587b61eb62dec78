# A program that uses this library names libLLVM first, so that it also stands in for the static
# LLVMSupport behind Weir's libraries: two copies would register every option twice.
weir_library(weir_llvm_peer SOURCES llvm_peer.cpp translate.cpp DEPENDS weir_ir)

weir_library(weir_compile_inputs SOURCES inputs.cpp DEPENDS weir_execution weir_generator)
set_source_files_properties(inputs.cpp
  PROPERTIES COMPILE_DEFINITIONS WEIR_KERNEL_FOLDER="${WEIR_KERNEL_FOLDER}")

weir_executable(compile_bench SOURCES main.cpp DEPENDS LLVM weir_llvm_peer weir_compile_inputs)
weir_executable(compile_memory SOURCES memory.cpp DEPENDS weir_compile_inputs)
add_dependencies(compile_bench weir_kernel_texts)
add_dependencies(compile_memory weir_kernel_texts)

# It checks results as it goes. Nothing here depends on a time.
if(WEIR_BUILD_TESTS)
  add_test(NAME compile_bench COMMAND compile_bench --rounds=1 --filter=mixed-40|kernels)
endif()
