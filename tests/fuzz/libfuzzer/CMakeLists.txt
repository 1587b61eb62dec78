weir_library(weir_parser_checks SOURCES checks.cpp interpret.cpp mutate.cpp DEPENDS weir_execution)

weir_unit_test(parser_regressions_test SOURCES regressions_test.cpp DEPENDS weir_parser_checks)
target_compile_definitions(parser_regressions_test PRIVATE
  WEIR_REGRESSIONS="${CMAKE_CURRENT_SOURCE_DIR}/regressions")

weir_executable(write_seeds SOURCES write_seeds.cpp DEPENDS weir_ir)
add_custom_target(fuzz_seeds write_seeds ${PROJECT_SOURCE_DIR}/tests ${PROJECT_BINARY_DIR}/corpus)

weir_fuzz_target(fuzz_ir SOURCES target.cpp DEPENDS weir_parser_checks)
weir_fuzz_target(fuzz_model SOURCES target.cpp DEPENDS weir_parser_checks)
target_compile_definitions(fuzz_ir PRIVATE WEIR_CHECK=checkProgram)
target_compile_definitions(fuzz_model PRIVATE WEIR_CHECK=checkModel)

# Numbers in text are decimal, so tracing comparisons would only slow the fuzzer and the tests.
weir_list_parts(weir_jit covered)
weir_cover(TARGETS ${covered} weir_interp OPTIONS -fno-sanitize-coverage=trace-cmp,indirect-calls)
