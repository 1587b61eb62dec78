weir_library(weir_differential
  SOURCES configuration.cpp judge.cpp shrink.cpp
  DEPENDS weir_execution weir_generator)

weir_executable(weir_fuzz SOURCES main.cpp DEPENDS weir_differential)
add_test(NAME fuzz COMMAND weir_fuzz --count=150 --failures=1)

weir_unit_test(fuzzer_test SOURCES fuzzer_test.cpp DEPENDS weir_differential)
