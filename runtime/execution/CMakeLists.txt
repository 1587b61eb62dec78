weir_library(weir_execution
  SOURCES
    externs.cpp
    host.cpp
    interpreted_program.cpp
    launch.cpp
    module_types.cpp
    native_program.cpp
    program.cpp
  DEPENDS weir_interp weir_jit weir_runtime ${CMAKE_DL_LIBS})
