weir_unit_test(api_test
  SOURCES
    builder_test.cpp
    c_test.cpp
    engine_test.cpp
    misuse_test.cpp
    outputs_test.cpp
    random_calls_test.cpp
    variables_test.cpp
  DEPENDS weir_api)

weir_unit_test(api_load_test SOURCES load_test.cpp DEPENDS weir_api)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  target_compile_definitions(api_load_test PRIVATE WEIR_EMULATED_HOST)
endif()
target_compile_definitions(api_load_test PRIVATE $<$<BOOL:${WEIR_SANITIZE}>:WEIR_SANITIZED>)
