// Machine code as data, in C. Include <weir/weir_c.h>.
#pragma once

#include "weir/c/engine.h"

typedef struct weir_root {
  int32_t offset;  // From the frame's base, if `reg` is -1.
  int8_t reg;
  bool is_narrow;
} weir_root;

typedef struct weir_stack_map {
  uint32_t return_offset;
  uint32_t frame_size;
  uint32_t line;
  const weir_root* roots;
  size_t root_count;
} weir_stack_map;

/// Writes up to `capacity` roots. `root_count` is the number that there are.
WEIR_C_API bool weir_stack_map_at(const weir_engine* engine, uintptr_t returnAddress,
                                  weir_stack_map* map, weir_root* roots, size_t capacity);

enum { WEIR_RELOCATION_CALL, WEIR_RELOCATION_ADDRESS };
enum { WEIR_ORIGIN_DEFINED, WEIR_ORIGIN_DECLARED, WEIR_ORIGIN_SUPPLIED };

typedef struct weir_relocation {
  uint32_t end;
  uint8_t kind;
  uint8_t origin;
  const char* name;
} weir_relocation;

typedef struct weir_unlinked_function {
  const char* name;
  const uint8_t* bytes;
  size_t size;
  const weir_relocation* relocations;
  size_t relocation_count;
  const weir_stack_map* stack_maps;
  size_t stack_map_count;
} weir_unlinked_function;

enum { WEIR_CODE_ALIGNMENT = 64 };

/// Only weir_compile_unlinked makes one.
typedef struct weir_unlinked_code {
  size_t size;  // The bytes that weir_link needs.
  const weir_unlinked_function* functions;
  size_t function_count;
} weir_unlinked_code;

WEIR_C_API weir_error* weir_compile_unlinked(weir_engine* engine, const weir_module* module,
                                             const weir_compile_options* options,
                                             weir_unlinked_code** unlinked);
WEIR_C_API void weir_unlinked_code_free(weir_unlinked_code* unlinked);
WEIR_C_API weir_error* weir_link(weir_engine* engine, const weir_unlinked_code* unlinked,
                                 void* buffer, size_t size, uintptr_t address, weir_code** code);
