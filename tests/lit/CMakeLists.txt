find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_file(WEIR_LIT lit.py PATHS ${LLVM_INSTALL_PREFIX}/build/utils/lit NO_DEFAULT_PATH REQUIRED)

# The tests call optdriver by name, so under an emulator that name is a script.
set(tool_folder ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
if(CMAKE_CROSSCOMPILING_EMULATOR)
  set(tool_folder ${CMAKE_CURRENT_BINARY_DIR}/emulated)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
  file(GENERATE OUTPUT ${tool_folder}/optdriver
    CONTENT "#!/bin/sh\nexec '${emulator}' '$<TARGET_FILE:optdriver>' \"$@\"\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endif()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit
  COMMAND ${Python3_EXECUTABLE} ${WEIR_LIT} --succinct --verbose --no-progress-bar
          ${CMAKE_CURRENT_BINARY_DIR})

# A test compiles this itself. The target gives it the project's warnings, and lint its flags.
add_library(object_walker OBJECT objects/Inputs/walker.c)
weir_configure(object_walker)
