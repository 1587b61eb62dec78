weir_embed_text(page.html)

weir_library(weir_views SOURCES dot.cpp html.cpp remarks.cpp DEPENDS weir_jit)
target_include_directories(weir_views PRIVATE ${PROJECT_BINARY_DIR})
