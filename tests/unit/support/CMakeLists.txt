weir_library(weir_test_cases SOURCES cases.cpp)
target_compile_definitions(weir_test_cases PRIVATE
  WEIR_CASES="${PROJECT_SOURCE_DIR}/tests/lit/cases")

weir_library(weir_test_session
  SOURCES configuration.cpp session.cpp
  DEPENDS weir_execution weir_test_cases)
