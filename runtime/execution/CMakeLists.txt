weir_library(weir_execution
  SOURCES
    interpreted_program.cpp
    launch.cpp
    native_program.cpp
    program.cpp
  DEPENDS weir_interp weir_jit weir_runtime)
