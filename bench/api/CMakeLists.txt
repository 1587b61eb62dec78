# It uses the shared library, as an embedder would.
weir_executable(api_bench
  SOURCES build_in_c.c main.cpp
  DEPENDS Weir::weir weir_llvm_support fmt::fmt)

if(WEIR_BUILD_TESTS AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME api_bench COMMAND api_bench --quick)
endif()
