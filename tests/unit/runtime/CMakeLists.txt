weir_unit_test(runtime_test
  SOURCES
    held_phase_test.cpp
    random_program.cpp
    random_program_test.cpp
  DEPENDS weir_runtime)
