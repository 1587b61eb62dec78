weir_library(weir_passes
  SOURCES
    pass_table.cpp
    pipeline.cpp
    barriers/expand.cpp
    barriers/expose_slow_paths.cpp
    barriers/insert_barriers.cpp
    barriers/lower_objects.cpp
    coalesce/areas.cpp
    coalesce/coalesce.cpp
    coalesce/combine_flags.cpp
    coalesce/guards.cpp
    coalesce/state_reads.cpp
    loops/insert_polls.cpp
    simplify/fold_nodes.cpp
    simplify/remove_dead_code.cpp
    simplify/remove_redundant_phis.cpp
    simplify/simplify.cpp
    simplify/split_checks.cpp
  DEPENDS weir_ir)

add_subdirectory(regalloc)
