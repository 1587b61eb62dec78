weir_library(weir_backend
  SOURCES
    block_order.cpp
    emitter.cpp
    fill_plan.cpp
    listing.cpp
    null_knowledge.cpp
    selector.cpp
  DEPENDS weir_ir)

add_subdirectory(x86_64)
