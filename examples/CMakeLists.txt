# Builds inside Weir's tree, or as a project of its own against an installed Weir.
cmake_minimum_required(VERSION 3.25)
if(NOT TARGET Weir::weir)
  project(WeirExamples LANGUAGES C CXX)
  find_package(Weir 0.1 REQUIRED)
  enable_testing()
endif()

set(WEIR_EXAMPLES_LIBRARY Weir::weir CACHE STRING "Weir::weir or Weir::weir_static")

# Each checks its own results, and exits with 1 if they are wrong.
foreach(source average.c collatz.cpp collector.cpp)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE ${WEIR_EXAMPLES_LIBRARY})
  add_test(NAME example_${name} COMMAND example_${name})
  if(PROJECT_NAME STREQUAL "Weir")
    weir_warn(example_${name})
  endif()
endforeach()
