# The two libraries for embedders, Weir::weir and Weir::weir_static. Both are made of the objects
# that the tools use, hold their own copy of LLVM's Support, and show only the API's symbols.
include(GNUInstallDirs)

set(weir_exported_symbols "weir_*" "_ZN4weir*" "_ZNK4weir*")
set(weir_public_dependencies absl::inlined_vector absl::span absl::status absl::statusor)

# Lists the project's static libraries that a target needs.
function(weir_list_parts target result)
  set(parts ${target})
  get_target_property(dependencies ${target} LINK_LIBRARIES)
  foreach(dependency IN LISTS dependencies)
    if(dependency MATCHES "^weir_" AND NOT dependency STREQUAL "weir_llvm_support")
      weir_list_parts(${dependency} more)
      list(APPEND parts ${more})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES parts)
  set(${result} ${parts} PARENT_SCOPE)
endfunction()

function(weir_publish target name)
  add_library(Weir::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} OUTPUT_NAME weir LINKER_LANGUAGE CXX
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_features(${target} INTERFACE cxx_std_20)
  target_link_libraries(${target} INTERFACE ${weir_public_dependencies})
endfunction()

# The shared library. It is never unloaded, as it may have installed a signal handler.
add_library(weir_shared SHARED $<TARGET_OBJECTS:weir_api>)
weir_publish(weir_shared weir)
set(weir_version_script ${PROJECT_BINARY_DIR}/weir.map)
file(CONFIGURE OUTPUT ${weir_version_script}
  CONTENT "{ global: ${weir_exported_symbols}; local: *; };\n")
get_target_property(weir_api_dependencies weir_api LINK_LIBRARIES)
target_link_libraries(weir_shared PRIVATE ${weir_api_dependencies})
target_link_options(weir_shared PRIVATE
  LINKER:--version-script=${weir_version_script},--gc-sections,--as-needed,-Bsymbolic,-z,nodelete)
set_target_properties(weir_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINK_DEPENDS ${weir_version_script})

# The static library is one object, in which every other symbol is local. Otherwise the program's
# own LLVM, of whatever version, would clash with the one inside.
weir_list_parts(weir_api weir_parts)
list(TRANSFORM weir_parts REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE weir_archives)
list(POP_FRONT weir_archives weir_api_archive)
set(weir_localize ${CMAKE_CURRENT_LIST_DIR}/LocalizeSymbols.cmake)
set(weir_object ${PROJECT_BINARY_DIR}/weir.o)
add_custom_command(OUTPUT ${weir_object}
  COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o ${weir_object}
          --whole-archive ${weir_api_archive} --no-whole-archive --start-group ${weir_archives}
          ${LLVM_LIBRARY_DIR}/libLLVMSupport.a ${LLVM_LIBRARY_DIR}/libLLVMDemangle.a --end-group
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY} -DOBJECT=${weir_object}
          "-DKEEP=${weir_exported_symbols}" -P ${weir_localize}
  DEPENDS ${weir_parts} ${weir_localize}
  COMMENT "Merging the static library" VERBATIM)
add_library(weir_static STATIC ${weir_object})
weir_publish(weir_static weir_static)

# What the static library needs besides Abseil, as linker flags for a program in C or C++.
set(weir_private_flags -lfmt)
if(WEIR_BACKEND_X86_64)
  list(APPEND weir_private_flags -lZydis)
endif()
if(WEIR_BACKEND_AARCH64)
  list(APPEND weir_private_flags -lvixl)
endif()
list(APPEND weir_private_flags -lstdc++ -lm -pthread)
target_link_libraries(weir_static INTERFACE absl::int128 absl::strings ${weir_private_flags})
