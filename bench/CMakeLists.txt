add_subdirectory(api)
add_subdirectory(calls)
add_subdirectory(fill)
add_subdirectory(gc)
add_subdirectory(scaling)

# It checks caps on memory and stack as it goes. Nothing here depends on a time.
if(WEIR_BUILD_TESTS)
  add_test(NAME scaling_bench COMMAND scaling_bench --rounds=1 --sizes=30000 --memory=1024)
endif()

# These need the Java programs, and so a JDK.
if(TARGET weir_bench_classes)
  add_subdirectory(compile)
  add_subdirectory(runner)

  # All that `./dev bench` runs.
  add_custom_target(weir_bench_runners)
  add_dependencies(weir_bench_runners
    compile_bench compile_memory fill_bench gc_bench workload_runner)

  if(WEIR_BUILD_TESTS)
    find_package(Python3 REQUIRED COMPONENTS Interpreter)
    add_test(NAME bench_driver COMMAND ${Python3_EXECUTABLE}
      ${CMAKE_CURRENT_SOURCE_DIR}/driver/driver_test.py ${PROJECT_BINARY_DIR})
  endif()
endif()
