weir_executable(gc_bench
  SOURCES concurrent_cycle.cpp full_collection.cpp main.cpp object_graphs.cpp
  DEPENDS weir_runtime absl::flags absl::flags_parse)
