weir_library(weir_api
  SOURCES
    builder.cpp
    builder_control.cpp
    code.cpp
    engine.cpp
    engine_symbols.cpp
    lowering.cpp
    model.cpp
    module.cpp
    recorder.cpp
    recording/build_graph.cpp
    recording/resolve_variables.cpp
    scheduled_function.cpp
    state.cpp
  DEPENDS weir_jit)
target_link_options(weir_api INTERFACE LINKER:--gc-sections)
