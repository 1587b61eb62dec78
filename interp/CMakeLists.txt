weir_library(weir_interp
  SOURCES
    barriers.cpp
    interpreter.cpp
    live_references.cpp
    memory.cpp
    objects.cpp
    plan.cpp
    ranges.cpp
  DEPENDS weir_ir)
