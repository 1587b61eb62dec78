weir_unit_test(passes_test
  SOURCES
    code_growth_test.cpp
    division_test.cpp
    idle_code_test.cpp
    regalloc_test.cpp
  DEPENDS weir_jit)
target_compile_definitions(passes_test PRIVATE WEIR_KERNEL_FOLDER="${PROJECT_SOURCE_DIR}/bench/kernels")

# What it proves does not depend on the host.
if(NOT CMAKE_CROSSCOMPILING)
  pkg_check_modules(Z3 REQUIRED IMPORTED_TARGET z3)
  weir_unit_test(peephole_proof_test SOURCES peephole_proof_test.cpp DEPENDS weir_ir PkgConfig::Z3)
endif()
