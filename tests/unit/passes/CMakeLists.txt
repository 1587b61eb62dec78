weir_unit_test(passes_test
  SOURCES
    code_growth_test.cpp
    division_test.cpp
    regalloc_test.cpp
  DEPENDS weir_jit)

if(TARGET weir_kernel_texts)
  weir_unit_test(idle_code_test SOURCES idle_code_test.cpp DEPENDS weir_jit)
  target_compile_definitions(idle_code_test PRIVATE WEIR_KERNEL_FOLDER="${WEIR_KERNEL_FOLDER}")
  add_dependencies(idle_code_test weir_kernel_texts)
endif()

# What it proves does not depend on the host.
if(NOT CMAKE_CROSSCOMPILING)
  pkg_check_modules(Z3 REQUIRED IMPORTED_TARGET z3)
  weir_unit_test(peephole_proof_test SOURCES peephole_proof_test.cpp DEPENDS weir_ir PkgConfig::Z3)
endif()
