weir_unit_test(interp_test SOURCES interpreter_test.cpp DEPENDS weir_interp)
