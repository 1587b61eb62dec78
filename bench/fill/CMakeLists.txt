weir_library(weir_fill_bench SOURCES contenders.cpp run_tool.cpp workload.cpp DEPENDS weir_jit)

weir_executable(fill_bench SOURCES fill_bench.cpp hotspot.cpp DEPENDS weir_fill_bench)
target_compile_definitions(fill_bench
  PRIVATE WEIR_FILLS_JAVA="${CMAKE_CURRENT_SOURCE_DIR}/Fills.java")

if(WEIR_BACKEND_AARCH64)
  weir_executable(fill_bench_aarch64
    SOURCES aarch64_bench.cpp older_stubs.cpp
    DEPENDS weir_fill_bench PkgConfig::vixl)
  if(WEIR_HOST STREQUAL "aarch64")
    target_sources(fill_bench_aarch64 PRIVATE aarch64_timed.cpp)
  else()
    target_sources(fill_bench_aarch64 PRIVATE aarch64_modelled.cpp)
  endif()
endif()

# The second checks the result of every fill that it traces. Nothing here depends on a time.
if(WEIR_BUILD_TESTS)
  add_test(NAME fill_bench COMMAND fill_bench --largest=1)
  if(WEIR_BACKEND_AARCH64 AND NOT WEIR_HOST STREQUAL "aarch64")
    add_test(NAME fill_bench_aarch64 COMMAND fill_bench_aarch64 --mca=)
  endif()
endif()
