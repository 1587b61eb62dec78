weir_library(weir_bench_support SOURCES kernel_files.cpp DEPENDS weir_ir)
target_compile_definitions(weir_bench_support
  PUBLIC WEIR_KERNEL_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/kernels")

weir_executable(kernel_bench SOURCES kernel_bench.cpp DEPENDS weir_bench_support weir_measure)

add_subdirectory(gc)
