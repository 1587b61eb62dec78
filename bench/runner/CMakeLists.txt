weir_executable(workload_runner
  SOURCES main.cpp workload.cpp
  DEPENDS LLVM weir_llvm_peer weir_jvm weir_tools_common)
set_source_files_properties(main.cpp
  PROPERTIES COMPILE_DEFINITIONS WEIR_BENCH_CLASSES="${WEIR_BENCH_CLASSES}")
add_dependencies(workload_runner weir_bench_classes)
