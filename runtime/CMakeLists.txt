weir_library(weir_runtime
  SOURCES
    host_access.cpp
    mutator.cpp
    runtime.cpp
    concurrent/cycle.cpp
    concurrent/evacuation.cpp
    control/concurrent_driver.cpp
    control/driver.cpp
    control/held_driver.cpp
    full/compaction_plan.cpp
    full/compaction_schedule.cpp
    full/compactor.cpp
    full/full_collection.cpp
    heap/heap.cpp
    heap/mapping.cpp
    heap/type_table.cpp
    marking/marker.cpp
    marking/satb.cpp
    stress/card_verifier.cpp
    stress/heap_verifier.cpp
    stress/stress_driver.cpp
    threads/thread_registry.cpp
    threads/worker_pool.cpp
  DEPENDS absl::status absl::statusor fmt::fmt Threads::Threads)

# Every forwarding address is a population count, which baseline x86-64 has no instruction for.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  target_compile_options(weir_runtime PRIVATE -mpopcnt)
endif()
