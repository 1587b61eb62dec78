weir_library(weir_regalloc
  SOURCES
    allocate_registers.cpp
    checker.cpp
    enter_block.cpp
    live_ins.cpp
    liveness.cpp
    parallel_move.cpp
    register_file.cpp
    resolve_edges.cpp
    shared_slots.cpp
    spills.cpp
  DEPENDS weir_backend)
