weir_unit_test(cases_test SOURCES cases_test.cpp DEPENDS weir_test_session)

weir_unit_test(execution_test
  SOURCES
    arithmetic_test.cpp
    engine_test.cpp
    jump_table_test.cpp
    large_function_test.cpp
    live_values_test.cpp
    operations.cpp
    reach_test.cpp
    selection_test.cpp
    stack_map_test.cpp
    thread_register_test.cpp
    threads_test.cpp
  DEPENDS weir_test_session)

weir_unit_test(calls_test
  SOURCES
    c_calls_test.cpp
    embedder.cpp
    frame_description_test.cpp
    heap_base_test.cpp
    linking_test.cpp
    null_fault_test.cpp
    slow_call_test.cpp
    symbols_test.cpp
    unwinding_test.cpp
  DEPENDS weir_jit)

if(WEIR_BACKEND_AARCH64 AND NOT WEIR_HOST STREQUAL "aarch64")
  target_link_libraries(calls_test PRIVATE PkgConfig::vixl)
  set_property(SOURCE frame_description_test.cpp
    PROPERTY COMPILE_DEFINITIONS WEIR_SIMULATES_AARCH64)
endif()
