weir_unit_test(runtime_test
  SOURCES
    collection_test.cpp
    compaction_schedule_test.cpp
    cycle_test.cpp
    embedder_test.cpp
    full_collection_test.cpp
    held_phase_test.cpp
    random_program.cpp
    random_program_test.cpp
    runtime_test.cpp
    stress_test.cpp
    threads_test.cpp
  DEPENDS weir_runtime)
