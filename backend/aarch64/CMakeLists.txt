find_package(PkgConfig REQUIRED)
pkg_check_modules(vixl REQUIRED IMPORTED_TARGET GLOBAL vixl)

weir_library(weir_aarch64
  SOURCES
    assembler.cpp
    copy_stubs.cpp
    cpu.cpp
    decode.cpp
    emit_control.cpp
    emit_fill.cpp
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
target_link_libraries(weir_aarch64 PRIVATE PkgConfig::vixl)

if(NOT WEIR_HOST STREQUAL "aarch64")
  target_sources(weir_aarch64 PRIVATE simulated_core.cpp simulator.cpp)
  # It calls every host function through one signature, as the ABI allows.
  set_property(SOURCE simulated_core.cpp
    PROPERTY COMPILE_OPTIONS $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
endif()
