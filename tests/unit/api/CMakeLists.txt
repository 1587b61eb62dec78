weir_unit_test(api_test
  SOURCES
    builder_test.cpp
    misuse_test.cpp
    variables_test.cpp
  DEPENDS weir_api)
