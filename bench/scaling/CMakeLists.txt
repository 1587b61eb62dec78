weir_executable(scaling_bench SOURCES main.cpp shapes.cpp DEPENDS weir_jit)
