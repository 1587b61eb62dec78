add_subdirectory(bench)

weir_executable(optdriver
  SOURCES
    bench/command.cpp
    compile.cpp
    files.cpp
    invocation.cpp
    main.cpp
    options.cpp
    report.cpp
    run.cpp
    totals.cpp
  DEPENDS weir_execution weir_measure)
target_compile_definitions(optdriver PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
