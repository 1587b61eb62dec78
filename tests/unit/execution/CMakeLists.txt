weir_unit_test(execution_test
  SOURCES
    arithmetic_test.cpp
    live_values_test.cpp
    stack_map_test.cpp
    threads_test.cpp
  DEPENDS weir_test_session)
