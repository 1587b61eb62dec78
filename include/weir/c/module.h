// Models and modules in C. Include <weir/weir_c.h>.
#pragma once

#include "weir/c/types.h"

typedef struct weir_model weir_model;
typedef struct weir_module weir_module;

// Models.

enum { WEIR_SHENANDOAH, WEIR_BROOKS, WEIR_G1, WEIR_NO_BARRIERS };
enum { WEIR_REFS_UNSCALED, WEIR_REFS_WIDE, WEIR_REFS_SHIFTED, WEIR_REFS_BASED };

typedef struct weir_preset_options {
  uint8_t collector;
  uint8_t refs;
  bool implicit_null_checks;
  uint64_t base;
} weir_preset_options;

/// The value of a `$name`, by its name without the `$`.
typedef struct weir_model_constant {
  const char* name;
  int64_t value;
} weir_model_constant;

/// No collector and no allocation. The thread is a weir_frame_anchor.
WEIR_C_API weir_error* weir_model_plain(weir_model** model);
WEIR_C_API weir_error* weir_model_preset(const weir_preset_options* options, weir_model** model);
/// Reads a model file of docs/models.md, which can say all that a ModelDescription can.
WEIR_C_API weir_error* weir_model_parse(const char* text, const weir_model_constant* constants,
                                        size_t count, weir_model** model);
WEIR_C_API void weir_model_free(weir_model* model);

// Modules.

WEIR_C_API weir_error* weir_module_new(const weir_model* model, weir_module** module);
/// `file` names the text in errors, and may be NULL.
WEIR_C_API weir_error* weir_module_parse(const weir_model* model, const char* text,
                                         const char* file, weir_module** module);
WEIR_C_API void weir_module_free(weir_module* module);
WEIR_C_API weir_error* weir_module_status(const weir_module* module);
WEIR_C_API weir_error* weir_module_print(const weir_module* module, weir_buffer* text);

typedef struct weir_field_description {
  const char* name;
  weir_type type;
  uint32_t offset;  // 0, which lies in the header, lets Weir choose.
} weir_field_description;

typedef struct weir_struct_options {
  weir_struct parent;
  bool has_tag;
  uint64_t tag;
} weir_struct_options;

typedef struct weir_struct_layout {
  uint32_t size;
  uint32_t field_count;  // With the inherited ones, which come first.
  uint64_t tag;
} weir_struct_layout;

typedef struct weir_field_layout {
  weir_field field;
  weir_type type;
  uint32_t offset;
} weir_field_layout;

WEIR_C_API weir_struct weir_add_struct(weir_module* module, const char* name,
                                       const weir_field_description* fields, size_t count,
                                       const weir_struct_options* options);
WEIR_C_API weir_field weir_field_of(weir_module* module, weir_struct type, const char* name);
/// Also writes up to `capacity` fields.
WEIR_C_API weir_error* weir_layout_of(const weir_module* module, weir_struct type,
                                      weir_struct_layout* layout, weir_field_layout* fields,
                                      size_t capacity);

enum { WEIR_INLINE_DEFAULT, WEIR_INLINE_NEVER, WEIR_INLINE_PREFERRED };

typedef struct weir_function_options {
  uint8_t inlining;
  bool is_private;
  uint32_t line;
} weir_function_options;

typedef struct weir_extern_options {
  bool is_leaf;
} weir_extern_options;

typedef struct weir_global_options {
  bool is_constant;
} weir_global_options;

WEIR_C_API weir_function weir_add_function(weir_module* module, const char* name,
                                           const weir_type* parameters, size_t count,
                                           weir_type result, const weir_function_options* options);
WEIR_C_API weir_extern weir_add_extern(weir_module* module, const char* name,
                                       const weir_type* parameters, size_t count, weir_type result,
                                       const weir_extern_options* options);
WEIR_C_API weir_global weir_add_global(weir_module* module, const char* name, weir_type type,
                                       const weir_global_options* options);

WEIR_C_API weir_struct weir_find_struct(const weir_module* module, const char* name);
WEIR_C_API weir_function weir_find_function(const weir_module* module, const char* name);
WEIR_C_API weir_extern weir_find_extern(const weir_module* module, const char* name);
WEIR_C_API weir_global weir_find_global(const weir_module* module, const char* name);
/// Writes up to `capacity` functions, and gives the number that there are.
WEIR_C_API size_t weir_module_functions(const weir_module* module, weir_function* functions,
                                        size_t capacity);

// The middle-end.

typedef uint8_t weir_stage;
enum {
  WEIR_STAGE_SOURCE,
  WEIR_STAGE_POLLED,
  WEIR_STAGE_SLOW_PATHS,
  WEIR_STAGE_BARRIERS,
  WEIR_STAGE_EXPANDED
};

typedef struct weir_compile_options {
  const char* passes;  // NULL for all of them.
  bool separate_barriers;
  bool verify;
  bool count_barriers;
} weir_compile_options;

/// Makes a new module, for which the handles of the old one hold too.
WEIR_C_API weir_error* weir_optimize(const weir_module* module, weir_stage stage,
                                     const weir_compile_options* options, weir_module** optimized);
