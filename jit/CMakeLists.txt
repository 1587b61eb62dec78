weir_library(weir_jit
  SOURCES
    code_map.cpp
    code_memory.cpp
    dispatch.cpp
    engine.cpp
    frame_walker.cpp
    generate_code.cpp
    install.cpp
    invoke.cpp
    linker.cpp
    null_faults.cpp
    symbol_table.cpp
    targets.cpp
    debug/gdb.cpp
    debug/observers.cpp
    debug/perf.cpp
    elf/call_frames.cpp
    elf/elf_file.cpp
    elf/object_file.cpp
    elf/stack_map_section.cpp
  DEPENDS weir_passes weir_regalloc Threads::Threads)

foreach(backend IN LISTS WEIR_BACKENDS)
  string(TOUPPER ${backend} name)
  target_link_libraries(weir_jit PUBLIC weir_${backend})
  set_property(SOURCE targets.cpp APPEND PROPERTY COMPILE_DEFINITIONS WEIR_BACKEND_${name})
endforeach()

if(CMAKE_CROSSCOMPILING_EMULATOR)
  set_property(SOURCE code_memory.cpp APPEND PROPERTY COMPILE_DEFINITIONS WEIR_EMULATED_HOST)
endif()
