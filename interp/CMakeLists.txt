weir_library(weir_interp
  SOURCES
    barriers.cpp
    c_function.cpp
    calls.cpp
    environment.cpp
    interpreter.cpp
    live_references.cpp
    memory.cpp
    objects.cpp
    plan.cpp
    ranges.cpp
  DEPENDS weir_ir PkgConfig::FFI)
