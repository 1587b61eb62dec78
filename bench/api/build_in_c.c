#include "bench/api/build_in_c.h"

uint64_t compileInC(const weir_model* model, weir_engine* engine, int steps) {
  weir_module* module;
  weir_error_free(weir_module_new(model, &module));
  const weir_field_description fields[] = {{"next", WEIR_REF, 0}, {"value", WEIR_I64, 0}};
  const weir_struct node = weir_add_struct(module, "Node", fields, 2, NULL);
  const weir_field next = weir_field_of(module, node, "next");
  const weir_field value = weir_field_of(module, node, "value");

  weir_builder* b = weir_builder_new(
      module, weir_add_function(module, "walk", WEIR_TYPES(WEIR_REF), WEIR_I64, NULL));
  const weir_variable at = weir_new_variable(b, WEIR_REF);
  const weir_variable sum = weir_new_variable(b, WEIR_I64);
  const weir_block loop = weir_new_block(b, NULL, 0, NULL);
  const weir_block done = weir_new_block(b, NULL, 0, NULL);
  weir_set(b, at, weir_parameter(b, 0));
  weir_jump(b, WEIR_TO(loop));
  weir_switch_to(b, loop);
  for (int i = 0; i < steps; ++i) {
    const weir_block more = weir_new_block(b, NULL, 0, NULL);
    const weir_value here = weir_get(b, at);
    weir_branch(b, weir_compare(b, WEIR_EQ, here, weir_constant(b, WEIR_REF, 0)), WEIR_TO(done),
                WEIR_TO(more), NULL);
    weir_switch_to(b, more);
    const weir_value old = weir_load(b, value, here);
    const weir_value scaled = weir_binary(b, WEIR_OP_Mul, old, weir_constant(b, WEIR_I64, i + 3));
    const weir_value total = weir_binary(b, WEIR_OP_Add, weir_get(b, sum), scaled);
    weir_store(b, value, here, total);
    weir_set(b, sum, total);
    weir_set(b, at, weir_load(b, next, here));
  }
  weir_jump(b, WEIR_TO(loop));
  weir_switch_to(b, done);
  weir_return(b, weir_get(b, sum));
  weir_error_free(weir_builder_finish(b));
  weir_builder_free(b);

  weir_code* code;
  weir_error_free(weir_compile(engine, module, NULL, &code));
  const uint64_t size = weir_code_statistics(code).code_size;
  weir_code_free(code);
  weir_module_free(module);
  return size;
}
