weir_executable(optdriver
  SOURCES
    compile.cpp
    files.cpp
    invocation.cpp
    main.cpp
    options.cpp
    report.cpp
    run.cpp
    totals.cpp
  DEPENDS weir_execution)
target_compile_definitions(optdriver PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
