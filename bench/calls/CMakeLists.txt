weir_executable(call_bench SOURCES call_bench.cpp DEPENDS weir_jit)

# It checks every result. Nothing here depends on a time.
if(WEIR_BUILD_TESTS)
  add_test(NAME call_bench COMMAND call_bench --quick)
endif()
