weir_library(weir_shrink SOURCES shrink.cpp DEPENDS weir_ir)
