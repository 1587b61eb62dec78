function(weir_warn target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
    "$<$<COMPILE_LANGUAGE:CXX>:-Wnon-virtual-dtor;-Wold-style-cast;-Woverloaded-virtual>"
    -Wimplicit-fallthrough -Wno-missing-field-initializers $<$<BOOL:${WEIR_WERROR}>:-Werror>)
endfunction()

# Gives a target the project's include root and warnings.
function(weir_configure target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(${target} PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  weir_warn(${target})
endfunction()

# weir_library(name SOURCES file... DEPENDS target...)
# Its objects also serve the shared library, which exports only what is marked WEIR_API.
function(weir_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPENDS")
  add_library(${name} STATIC ${arg_SOURCES})
  target_link_libraries(${name} PUBLIC ${arg_DEPENDS})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${name} PRIVATE
    -fno-semantic-interposition -ffunction-sections -fdata-sections)
  weir_configure(${name})
endfunction()

# weir_executable(name SOURCES file... DEPENDS target...)
function(weir_executable name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPENDS")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_DEPENDS})
  weir_configure(${name})
endfunction()

# weir_unit_test(name SOURCES file... DEPENDS target...): one GoogleTest binary under CTest.
function(weir_unit_test name)
  weir_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gmock GTest::gtest_main)
  # To optimize a test's instrumented code takes longer than to run it.
  target_compile_options(${name} PRIVATE $<$<BOOL:${WEIR_SANITIZE}>:-O0>)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

# Makes a text file includable as a string literal, under its own path with ".inc" added.
function(weir_embed_text file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  file(CONFIGURE OUTPUT ${file}.inc CONTENT "R\"text(@text@)text\"\n" @ONLY)
endfunction()
