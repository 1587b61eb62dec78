// What the parts of the C API share. Include <weir/weir_c.h>.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "weir/export.h"

#ifdef __cplusplus
#define WEIR_C_API extern "C" WEIR_API
#else
#define WEIR_C_API WEIR_API
#endif

typedef uint8_t weir_type;
enum {
  WEIR_VOID,
  WEIR_BOOL,
  WEIR_I32,
  WEIR_I64,
  WEIR_F32,
  WEIR_F64,
  WEIR_REF,
  WEIR_PTR,
  WEIR_NARROW,
  WEIR_I8,
  WEIR_U8,
  WEIR_I16,
  WEIR_U16,
  WEIR_WEAK
};

/// WEIR_OP_Add, WEIR_OP_LoadElem and so on: one for each row of opcodes.def.
typedef uint8_t weir_op;
enum {
#define WEIR_OP(name, ...) WEIR_OP_##name,
#include "weir/opcodes.def"
  WEIR_OP_COUNT
};

typedef uint8_t weir_condition;
enum {
  WEIR_EQ,
  WEIR_NE,
  WEIR_LT,
  WEIR_GE,
  WEIR_GT,
  WEIR_LE,
  WEIR_ULT,
  WEIR_UGE,
  WEIR_UGT,
  WEIR_ULE
};

/// The bits of the GC state.
enum {
  WEIR_HAS_FORWARDED = 1,
  WEIR_MARKING = 2,
  WEIR_EVACUATION = 4,
  WEIR_UPDATE_REFS = 8,
  WEIR_WEAK_ROOTS = 16
};

/// A handle is empty if its owner is 0.
#define WEIR_HANDLE(name) \
  typedef struct name {   \
    uint32_t owner;       \
    uint32_t index;       \
  } name
WEIR_HANDLE(weir_struct);
WEIR_HANDLE(weir_field);
WEIR_HANDLE(weir_function);
WEIR_HANDLE(weir_extern);
WEIR_HANDLE(weir_global);
WEIR_HANDLE(weir_value);
WEIR_HANDLE(weir_block);
WEIR_HANDLE(weir_variable);
#undef WEIR_HANDLE

/// Two arguments: an array of these items, and their number.
#define WEIR_LIST(type, ...) \
  (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}) / sizeof(type)
#define WEIR_TYPES(...) WEIR_LIST(weir_type, __VA_ARGS__)
#define WEIR_VALUES(...) WEIR_LIST(weir_value, __VA_ARGS__)

typedef struct weir_error weir_error;
/// It lasts as long as the error. For NULL it is empty.
WEIR_C_API const char* weir_error_message(const weir_error* error);
WEIR_C_API void weir_error_free(weir_error* error);

/// Text or an object file. A zero byte follows, which `size` does not count.
typedef struct weir_buffer {
  char* data;
  size_t size;
} weir_buffer;
WEIR_C_API void weir_buffer_free(weir_buffer* buffer);

/// As the text format spells them. NULL if there is no such thing.
WEIR_C_API const char* weir_type_name(weir_type type);
WEIR_C_API const char* weir_op_name(weir_op op);
