weir_library(weir_generator
  SOURCES
    arithmetic.cpp
    baits.cpp
    boxes.cpp
    calls.cpp
    control.cpp
    function_generator.cpp
    function_writer.cpp
    harness.cpp
    heap.cpp
    program.cpp
    strides.cpp
  DEPENDS weir_ir)
