find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_file(WEIR_LIT lit.py PATHS ${LLVM_INSTALL_PREFIX}/build/utils/lit NO_DEFAULT_PATH REQUIRED)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit
  COMMAND Python3::Interpreter ${WEIR_LIT} --succinct --verbose --no-progress-bar
          ${CMAKE_CURRENT_BINARY_DIR})
