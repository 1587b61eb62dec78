weir_embed_text(logging.model)

weir_unit_test(own_model_test
  SOURCES machine.cpp own_model_test.cpp
  DEPENDS weir_generator weir_interp weir_jit)
target_include_directories(own_model_test PRIVATE ${PROJECT_BINARY_DIR})
