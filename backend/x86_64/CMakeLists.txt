find_package(xbyak REQUIRED)
find_package(zydis REQUIRED)

weir_library(weir_x86_64
  SOURCES
    assembler.cpp
    copy_stubs.cpp
    cpu.cpp
    decode.cpp
    emit_bits.cpp
    emit_control.cpp
    emit_fill.cpp
    emit_floats.cpp
    emit_memory.cpp
    emit_operations.cpp
    entry_stubs.cpp
    fill_stores.cpp
    fill_stubs.cpp
    patch.cpp
    select.cpp
    select_conditions.cpp
    select_memory.cpp
    stubs.cpp
    target.cpp
  DEPENDS weir_backend)
target_link_libraries(weir_x86_64 PRIVATE xbyak::xbyak Zydis::Zydis)
