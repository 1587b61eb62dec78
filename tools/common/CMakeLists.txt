# What optdriver shares with other programs that run code on the reference runtime. It needs no
# private header of the compiler.
weir_library(weir_tools_common
  SOURCES progress.cpp shared_flags.cpp statistics.cpp
  DEPENDS weir_runtime weir_llvm_support)
