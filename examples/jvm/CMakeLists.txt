# The class library is the installed JDK's, extracted into the build folder.
file(GLOB jdk_folders /usr/lib/jvm/java-17-*)
find_path(WEIR_JDK bin/jimage HINTS ${jdk_folders} ENV JAVA_HOME NO_CMAKE_FIND_ROOT_PATH
  DOC "The home of a JDK 17, for examples/jvm")
if(WEIR_JDK)
  file(STRINGS ${WEIR_JDK}/release jdk_version REGEX "^JAVA_VERSION=\"17[.\"]")
endif()
if(NOT jdk_version)
  message(WARNING "weirjvm is left out: set WEIR_JDK to the home of a JDK 17")
  return()
endif()

set(java_base ${CMAKE_CURRENT_BINARY_DIR}/jdk/java.base)
add_custom_command(OUTPUT ${java_base}.stamp
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${java_base}
  COMMAND ${WEIR_JDK}/bin/jimage extract --dir=jdk --include=regex:/java.base/.*[.]class
          ${WEIR_JDK}/lib/modules
  COMMAND ${CMAKE_COMMAND} -E touch ${java_base}.stamp
  DEPENDS ${WEIR_JDK}/lib/modules
  COMMENT "Extracting java.base" VERBATIM)
add_custom_target(weir_java_base DEPENDS ${java_base}.stamp)

weir_library(weir_jvm_classfile
  SOURCES classfile/bytecode.cpp classfile/class_file.cpp classfile/names.cpp
  DEPENDS absl::statusor fmt::fmt)

weir_library(weir_jvm
  SOURCES
    classes/class_loader.cpp classes/classes.cpp
    translate/array_operations.cpp translate/calls.cpp translate/emitter.cpp
    translate/instructions.cpp translate/substitutes.cpp translate/symbols.cpp
    translate/synthetic.cpp translate/tiers.cpp translate/translator.cpp translate/type_tests.cpp
    translate/unit.cpp
    vm/linker.cpp vm/vm.cpp
  DEPENDS weir_jvm_classfile weir_api weir_runtime)
set_source_files_properties(vm/vm.cpp PROPERTIES COMPILE_DEFINITIONS WEIR_JAVA_BASE="${java_base}")
add_dependencies(weir_jvm weir_java_base)

weir_executable(weirjvm SOURCES compile_all.cpp main.cpp DEPENDS weir_jvm weir_tools_common)

# weir_java_classes(name FOLDER folder [OPTIONS flag...] SOURCES file...): a target that compiles
# Java into a folder. Strings are joined without invokedynamic.
function(weir_java_classes name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FOLDER" "OPTIONS;SOURCES")
  add_custom_command(OUTPUT ${arg_FOLDER}.stamp
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${arg_FOLDER}
    COMMAND ${WEIR_JDK}/bin/javac -XDstringConcat=inline ${arg_OPTIONS} -d ${arg_FOLDER}
            ${arg_SOURCES}
    COMMAND ${CMAKE_COMMAND} -E touch ${arg_FOLDER}.stamp
    DEPENDS ${arg_SOURCES}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Compiling the Java classes of ${name}" VERBATIM)
  add_custom_target(${name} DEPENDS ${arg_FOLDER}.stamp)
endfunction()

if(WEIR_BUILD_TESTS)
  add_subdirectory(tests)
endif()
