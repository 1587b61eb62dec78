weir_library(weir_differential
  SOURCES choose.cpp judge.cpp minimize.cpp
  DEPENDS weir_generator weir_shrink weir_test_session weir_tools_common)

weir_executable(weir_fuzz SOURCES main.cpp DEPENDS weir_differential)
add_test(NAME fuzz COMMAND weir_fuzz --count=150 --failures=1)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME faults_can_be_planted
  COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/plant_faults.py --check)

weir_unit_test(fuzzer_test SOURCES fuzzer_test.cpp DEPENDS weir_differential)

add_subdirectory(libfuzzer)
