option(WEIR_LIBFUZZER "Link the parsers' fuzz targets with libFuzzer; see the fuzz preset" OFF)

weir_library(weir_parser_checks SOURCES checks.cpp mutate.cpp DEPENDS weir_jit)

weir_unit_test(parser_regressions_test SOURCES regressions_test.cpp DEPENDS weir_parser_checks)
target_compile_definitions(parser_regressions_test PRIVATE
  WEIR_REGRESSIONS="${CMAKE_CURRENT_SOURCE_DIR}/regressions")

weir_executable(write_seeds SOURCES write_seeds.cpp DEPENDS weir_ir)
add_custom_target(fuzz_seeds write_seeds ${PROJECT_SOURCE_DIR}/tests ${PROJECT_BINARY_DIR}/corpus)

# Without libFuzzer a target is only compiled, so that it stays in step.
function(weir_fuzz_target name check)
  if(WEIR_LIBFUZZER)
    weir_executable(${name} SOURCES target.cpp DEPENDS weir_parser_checks)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    weir_library(${name} SOURCES target.cpp DEPENDS weir_parser_checks)
  endif()
  target_compile_definitions(${name} PRIVATE WEIR_CHECK=${check})
endfunction()

weir_fuzz_target(fuzz_ir checkProgram)
weir_fuzz_target(fuzz_model checkModel)
