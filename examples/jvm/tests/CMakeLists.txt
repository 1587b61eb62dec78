find_package(GTest REQUIRED)

set(programs
  bytecodes.ArrayOperations bytecodes.Control bytecodes.Exceptions bytecodes.Floats
  bytecodes.Initialisers bytecodes.Integers bytecodes.LateOverrides bytecodes.Objects
  bytecodes.SideExits
  library.Lists library.Maps library.Others library.Queues library.Sorting)
set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
set(expected ${CMAKE_CURRENT_BINARY_DIR}/expected)

file(GLOB_RECURSE java_sources CONFIGURE_DEPENDS java/*.java)
weir_java_classes(jvm_test_classes FOLDER ${classes} SOURCES ${java_sources})

add_test(NAME jvm_expected
  COMMAND ${WEIR_JDK}/bin/java -Xmx256m -cp ${classes} harness.Expect ${expected} ${programs})
set_tests_properties(jvm_expected PROPERTIES FIXTURES_SETUP jvm_expected)

weir_unit_test(jvm_test
  SOURCES class_file_test.cpp includes_test.cpp programs_test.cpp vm_test.cpp
  DEPENDS weir_jvm)
list(JOIN programs "\",\"" program_names)
target_compile_definitions(jvm_test PRIVATE
  WEIR_JVM_PROGRAMS="${program_names}" WEIR_JVM_CLASSES="${classes}" WEIR_JVM_EXPECTED="${expected}"
  WEIR_JVM_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}/..")
add_dependencies(jvm_test jvm_test_classes)
set_tests_properties(jvm_test PROPERTIES FIXTURES_REQUIRED jvm_expected)

add_test(NAME jvm_corpus COMMAND weirjvm --compile-all java.util.A java.util.H java.util.T)

# Without libFuzzer it is only compiled, so that it stays in step.
if(WEIR_LIBFUZZER)
  weir_executable(fuzz_class_file SOURCES fuzz_class_file.cpp DEPENDS weir_jvm_classfile)
  target_link_options(fuzz_class_file PRIVATE -fsanitize=fuzzer)
else()
  weir_library(fuzz_class_file SOURCES fuzz_class_file.cpp DEPENDS weir_jvm_classfile)
endif()
