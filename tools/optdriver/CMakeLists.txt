add_subdirectory(bench)
add_subdirectory(views)

weir_executable(optdriver
  SOURCES
    bench_command.cpp
    compile.cpp
    compile_reports.cpp
    files.cpp
    invocation.cpp
    main.cpp
    model.cpp
    options.cpp
    reduce.cpp
    report.cpp
    run.cpp
    stray_faults.cpp
  DEPENDS weir_execution weir_measure weir_shrink weir_tools_common weir_views)
