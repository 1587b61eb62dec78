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

weir_fuzz_target(fuzz_class_file SOURCES fuzz_class_file.cpp DEPENDS weir_jvm_classfile)
weir_cover(TARGETS weir_jvm_classfile)
add_custom_target(fuzz_class_file_seeds
  ${CMAKE_COMMAND} -E copy_directory ${classes} ${PROJECT_BINARY_DIR}/corpus/class_file
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${java_base}/java/util/function
          ${PROJECT_BINARY_DIR}/corpus/class_file)
add_dependencies(fuzz_class_file_seeds jvm_test_classes weir_java_base)
