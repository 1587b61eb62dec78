weir_library(weir_ir
  SOURCES
    types.cpp
  DEPENDS weir_llvm_support fmt::fmt absl::status absl::statusor)
