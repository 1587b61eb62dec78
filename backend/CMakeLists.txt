weir_library(weir_backend
  SOURCES
    block_layout.cpp
    block_order.cpp
    cpu_models.cpp
    emit_calls.cpp
    emitter.cpp
    fill_plan.cpp
    listing.cpp
    null_knowledge.cpp
    select_calls.cpp
    select_memory.cpp
    selector.cpp
    shared_arithmetic.cpp
  DEPENDS weir_ir)

if(WEIR_BACKEND_X86_64)
  add_subdirectory(x86_64)
endif()
if(WEIR_BACKEND_AARCH64)
  add_subdirectory(aarch64)
endif()
