# What optdriver shares with other programs that run code on the reference runtime. It needs no
# private header of the compiler.
weir_library(weir_tools_common
  SOURCES command_line.cpp progress.cpp shared_flags.cpp statistics.cpp
  DEPENDS weir_runtime weir_llvm_support)
set_source_files_properties(command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS WEIR_VERSION="${PROJECT_VERSION}")
