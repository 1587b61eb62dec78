weir_executable(scaling_bench SOURCES main.cpp shapes.cpp DEPENDS weir_bench_support weir_jit)
