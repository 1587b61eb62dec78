// Builds a function that averages what a C function gives for 0 to n - 1, and runs it.
#include <stdio.h>
#include <stdlib.h>
#include <weir/weir_c.h>

static void check(weir_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "error: %s\n", weir_error_message(error));
  weir_error_free(error);
  exit(1);
}

static int64_t square(int64_t x) { return x * x; }

static weir_function build(weir_module* module) {
  weir_extern sample = weir_add_extern(module, "sample", WEIR_TYPES(WEIR_I64), WEIR_I64, NULL);
  weir_function f = weir_add_function(module, "average", WEIR_TYPES(WEIR_I64), WEIR_I64, NULL);

  weir_builder* b = weir_builder_new(module, f);
  weir_block loop = weir_new_block(b, WEIR_TYPES(WEIR_I64, WEIR_I64), "loop");
  weir_block body = weir_new_block(b, NULL, 0, "body");
  weir_block done = weir_new_block(b, NULL, 0, "done");
  weir_value n = weir_parameter(b, 0);
  weir_value zero = weir_constant(b, WEIR_I64, 0);
  weir_jump(b, WEIR_TO_WITH(loop, zero, zero));

  weir_switch_to(b, loop);
  weir_value i = weir_block_parameter(b, loop, 0);
  weir_value sum = weir_block_parameter(b, loop, 1);
  weir_branch(b, weir_compare(b, WEIR_LT, i, n), WEIR_TO(body), WEIR_TO(done), NULL);

  weir_switch_to(b, body);
  weir_value value = weir_call_extern(b, sample, WEIR_VALUES(i), NULL);
  weir_value next = weir_binary(b, WEIR_OP_Add, i, weir_constant(b, WEIR_I64, 1));
  weir_jump(b, WEIR_TO_WITH(loop, next, weir_binary(b, WEIR_OP_Add, sum, value)));

  weir_switch_to(b, done);
  weir_set_line(b, 7);
  weir_return(b, weir_binary(b, WEIR_OP_Div, sum, n));
  check(weir_builder_finish(b));
  weir_builder_free(b);
  return f;
}

int main(void) {
  weir_model* model;
  weir_module* module;
  weir_engine* engine;
  weir_code* code;
  check(weir_model_plain(&model));
  check(weir_module_new(model, &module));
  weir_function average = build(module);
  check(weir_engine_new(model, NULL, &engine));
  check(weir_bind(engine, "sample", (weir_any_function)square));
  check(weir_compile(engine, module, NULL, &code));

  weir_frame_anchor thread = {0};
  weir_outcome ten, none;
  check(weir_invoke(code, &thread, average, WEIR_LIST(uint64_t, 10), &ten));
  check(weir_invoke(code, &thread, average, WEIR_LIST(uint64_t, 0), &none));
  printf("average(10) = %d\n", (int)ten.bits);
  printf("average(0) traps: %s on line %u\n", weir_trap_name(none.trap.kind), none.trap.line);

  weir_code_free(code);
  weir_engine_free(engine);
  weir_module_free(module);
  weir_model_free(model);
  return ten.bits == 28 && none.trap.kind == WEIR_TRAP_DIVIDE && none.trap.line == 7 ? 0 : 1;
}
