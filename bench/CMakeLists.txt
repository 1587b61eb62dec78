weir_library(weir_bench_support SOURCES kernel_files.cpp DEPENDS weir_ir)
target_compile_definitions(weir_bench_support
  PUBLIC WEIR_KERNEL_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/kernels")

weir_executable(kernel_bench SOURCES kernel_bench.cpp DEPENDS weir_bench_support weir_measure)

add_subdirectory(calls)
add_subdirectory(api)
add_subdirectory(compile)
add_subdirectory(fill)
add_subdirectory(gc)
add_subdirectory(scaling)

# These check results, or caps on memory and stack, as they go. Nothing here depends on a time.
if(WEIR_BUILD_TESTS)
  add_test(NAME kernel_bench COMMAND kernel_bench --quick --filter=store5|alloc_tree)
  add_test(NAME compile_bench COMMAND compile_bench --rounds=1 --filter=mixed-40)
  add_test(NAME scaling_bench COMMAND scaling_bench --rounds=1 --sizes=30000
    --memory=1024)
endif()
