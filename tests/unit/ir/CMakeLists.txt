weir_unit_test(ir_test
  SOURCES
    analysis_test.cpp
    diagnostics_test.cpp
    model_test.cpp
    plain_vector_test.cpp
    round_trip_test.cpp
    text_test.cpp
  DEPENDS weir_ir weir_test_cases)
