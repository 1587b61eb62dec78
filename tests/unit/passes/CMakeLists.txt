weir_unit_test(passes_test
  SOURCES
    code_growth_test.cpp
    division_test.cpp
    idle_code_test.cpp
    regalloc_test.cpp
  DEPENDS weir_jit)
target_compile_definitions(passes_test PRIVATE WEIR_KERNEL_FOLDER="${PROJECT_SOURCE_DIR}/bench/kernels")
