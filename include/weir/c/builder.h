// The builder in C. Include <weir/weir_c.h>.
#pragma once

#include "weir/c/module.h"

typedef struct weir_builder weir_builder;

/// NULL if there is no module or no memory. The other functions accept that, and finishing fails.
WEIR_C_API weir_builder* weir_builder_new(weir_module* module, weir_function function);
WEIR_C_API weir_error* weir_builder_finish(weir_builder* b);
WEIR_C_API weir_error* weir_builder_status(const weir_builder* b);
WEIR_C_API void weir_builder_free(weir_builder* b);

// Blocks and variables.

/// `name` may be NULL.
WEIR_C_API weir_block weir_new_block(weir_builder* b, const weir_type* parameters, size_t count,
                                     const char* name);
WEIR_C_API void weir_switch_to(weir_builder* b, weir_block block);
WEIR_C_API weir_block weir_current_block(const weir_builder* b);
WEIR_C_API bool weir_is_terminated(const weir_builder* b);
WEIR_C_API weir_value weir_parameter(weir_builder* b, size_t index);
WEIR_C_API weir_value weir_block_parameter(weir_builder* b, weir_block block, size_t index);
WEIR_C_API void weir_set_line(weir_builder* b, uint32_t line);
WEIR_C_API weir_type weir_type_of(const weir_builder* b, weir_value value);

WEIR_C_API weir_variable weir_new_variable(weir_builder* b, weir_type type);
WEIR_C_API weir_value weir_get(weir_builder* b, weir_variable variable);
WEIR_C_API void weir_set(weir_builder* b, weir_variable variable, weir_value value);

// Instructions.

typedef uint8_t weir_checks;
enum { WEIR_CHECKED, WEIR_UNCHECKED };

/// base + index * scale + offset. The index may be empty, and a scale of 0 means 1.
typedef struct weir_address {
  weir_value base;
  int32_t offset;
  weir_value index;
  uint8_t scale;
} weir_address;

WEIR_C_API weir_value weir_constant(weir_builder* b, weir_type type, int64_t bits);
WEIR_C_API weir_value weir_f32(weir_builder* b, float value);
WEIR_C_API weir_value weir_f64(weir_builder* b, double value);

WEIR_C_API weir_value weir_emit(weir_builder* b, weir_op op, const weir_value* operands,
                                size_t count, weir_checks checks);
WEIR_C_API weir_value weir_emit_typed(weir_builder* b, weir_op op, weir_type type,
                                      const weir_value* operands, size_t count, weir_checks checks);
WEIR_C_API weir_value weir_emit_field(weir_builder* b, weir_op op, weir_field field,
                                      const weir_value* operands, size_t count, weir_checks checks);
WEIR_C_API weir_value weir_emit_struct(weir_builder* b, weir_op op, weir_struct type,
                                       const weir_value* operands, size_t count);
WEIR_C_API weir_value weir_emit_raw(weir_builder* b, weir_op op, weir_type type,
                                    weir_address address, const weir_value* operands, size_t count);

WEIR_C_API weir_value weir_unary(weir_builder* b, weir_op op, weir_value operand);
WEIR_C_API weir_value weir_binary(weir_builder* b, weir_op op, weir_value left, weir_value right);
WEIR_C_API weir_value weir_compare(weir_builder* b, weir_condition condition, weir_value left,
                                   weir_value right);
WEIR_C_API weir_value weir_load(weir_builder* b, weir_field field, weir_value object);
WEIR_C_API void weir_store(weir_builder* b, weir_field field, weir_value object, weir_value value);
WEIR_C_API weir_value weir_load_global(weir_builder* b, weir_global global);
WEIR_C_API void weir_store_global(weir_builder* b, weir_global global, weir_value value);
WEIR_C_API weir_value weir_address_of_function(weir_builder* b, weir_function function);
WEIR_C_API weir_value weir_address_of_extern(weir_builder* b, weir_extern function);
WEIR_C_API weir_value weir_address_of_global(weir_builder* b, weir_global global);
WEIR_C_API weir_value weir_gc_flag(weir_builder* b, uint8_t flag);
WEIR_C_API weir_value weir_gc_test(weir_builder* b, weir_value state, uint8_t flags);
WEIR_C_API weir_value weir_gc_call(weir_builder* b, const char* entry, const weir_value* arguments,
                                   size_t count);

// Calls and guards.

typedef struct weir_destination {
  weir_block block;
  const weir_value* arguments;
  size_t count;
} weir_destination;
#define WEIR_TO(block) ((weir_destination){block, NULL, 0})
#define WEIR_TO_WITH(block, ...) ((weir_destination){block, WEIR_VALUES(__VA_ARGS__)})

typedef struct weir_frame_state {
  uint64_t id;
  const weir_value* values;
  size_t count;
} weir_frame_state;

typedef struct weir_call_options {
  weir_destination handler;  // None if its block is empty.
  const weir_frame_state* state;
  size_t state_count;
} weir_call_options;

typedef uint8_t weir_callee;
enum { WEIR_CALLEE_COMPILED, WEIR_CALLEE_LEAF, WEIR_CALLEE_HOST };

WEIR_C_API weir_value weir_call(weir_builder* b, weir_function callee, const weir_value* arguments,
                                size_t count, const weir_call_options* options);
WEIR_C_API weir_value weir_call_extern(weir_builder* b, weir_extern callee,
                                       const weir_value* arguments, size_t count,
                                       const weir_call_options* options);
WEIR_C_API weir_value weir_call_indirect(weir_builder* b, weir_callee kind, weir_type result,
                                         weir_value target, const weir_value* arguments,
                                         size_t count, const weir_call_options* options);
WEIR_C_API void weir_guard(weir_builder* b, weir_value condition, const weir_frame_state* frames,
                           size_t count);

// Terminators.

typedef struct weir_branch_hints {
  double true_weight;
  double false_weight;
  bool is_bounded;
} weir_branch_hints;

typedef struct weir_case {
  int64_t value;
  weir_destination destination;
  double weight;
} weir_case;

WEIR_C_API void weir_jump(weir_builder* b, weir_destination to);
WEIR_C_API void weir_branch(weir_builder* b, weir_value condition, weir_destination ifTrue,
                            weir_destination ifFalse, const weir_branch_hints* hints);
WEIR_C_API void weir_switch(weir_builder* b, weir_value value, const weir_case* cases, size_t count,
                            weir_destination otherwise, double otherwiseWeight);
WEIR_C_API void weir_return(weir_builder* b, weir_value result);
WEIR_C_API void weir_return_void(weir_builder* b);
WEIR_C_API void weir_exit(weir_builder* b, const weir_frame_state* frames, size_t count);
WEIR_C_API void weir_throw(weir_builder* b, weir_value exception, weir_checks checks);
WEIR_C_API void weir_unreachable(weir_builder* b);
