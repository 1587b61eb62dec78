weir_library(weir_jit
  SOURCES
    code_map.cpp
    code_memory.cpp
    engine.cpp
    frame_walker.cpp
    generate_code.cpp
    null_faults.cpp
  DEPENDS weir_passes weir_regalloc weir_x86_64 Threads::Threads)
