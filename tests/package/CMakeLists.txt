find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_test(NAME guide_snippets
  COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/check_guide.py)
add_test(NAME folder_layers
  COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/check_layers.py)

# The rest run the build machine's own tools and libraries.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

add_library(beside_llvm_main OBJECT beside_llvm.cpp)
target_include_directories(beside_llvm_main SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
weir_configure(beside_llvm_main)
foreach(library weir weir_static)
  add_executable(${library}_beside_llvm)
  target_link_libraries(${library}_beside_llvm PRIVATE beside_llvm_main Weir::${library} LLVM)
  add_test(NAME ${library}_beside_llvm COMMAND ${library}_beside_llvm)
endforeach()

if(WEIR_INSTALL)
  set(checks installed)
  if(EXISTS /etc/debian_version)
    list(APPEND checks deb)
  endif()
  if(CMAKE_BUILD_TYPE STREQUAL "Release")
    list(APPEND checks size)
  endif()
  foreach(check IN LISTS checks)
    add_test(NAME package_${check}
      COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/check_package.py ${check}
              --build ${PROJECT_BINARY_DIR})
    # Each writes the build folder's install manifest.
    set_tests_properties(package_${check} PROPERTIES RESOURCE_LOCK install)
  endforeach()
endif()
