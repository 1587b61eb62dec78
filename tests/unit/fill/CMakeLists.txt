weir_unit_test(fill_test
  SOURCES
    fill_plan_test.cpp
    fill_raw_test.cpp
  DEPENDS weir_jit)
