weir_unit_test(fill_test
  SOURCES
    fill_loop_test.cpp
    fill_plan_test.cpp
    fill_raw_test.cpp
    stub_runner.cpp
    stubs_test.cpp
  DEPENDS weir_jit)

if(WEIR_BACKEND_AARCH64 AND NOT WEIR_HOST STREQUAL "aarch64")
  target_link_libraries(fill_test PRIVATE PkgConfig::vixl)
  set_property(SOURCE stub_runner.cpp PROPERTY COMPILE_DEFINITIONS WEIR_SIMULATES_AARCH64)
endif()

# DC ZVA zeroes 512 bytes on the first of these processors, and 64 on the second.
if(CMAKE_CROSSCOMPILING_EMULATOR)
  foreach(cpu max neoverse-n1)
    add_test(NAME fill_test_${cpu} COMMAND fill_test --gtest_brief=1 --gtest_filter=*Stubs.Fill*)
    set_tests_properties(fill_test_${cpu} PROPERTIES ENVIRONMENT QEMU_CPU=${cpu})
  endforeach()
endif()
