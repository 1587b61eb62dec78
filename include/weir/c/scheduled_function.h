// A function as plain data, for a back end other than Weir's. Include <weir/weir_c.h>.
#pragma once

#include "weir/c/module.h"

typedef struct weir_indexes {
  const uint32_t* items;
  size_t count;
} weir_indexes;

typedef struct weir_scheduled_node {
  weir_op op;
  weir_type type;
  weir_type storage;
  weir_condition condition;
  uint8_t index_shift;
  bool is_checked;
  bool is_unzeroed;
  bool may_safepoint;
  bool catches;
  bool calls_host;
  uint32_t line;
  int64_t immediate;
  const char* name;
  weir_indexes inputs;
} weir_scheduled_node;

typedef struct weir_scheduled_edge {
  uint32_t block;
  double probability;
  weir_indexes arguments;
} weir_scheduled_edge;

typedef struct weir_scheduled_block {
  double frequency;
  weir_indexes parameters;
  weir_indexes nodes;
  const weir_scheduled_edge* edges;
  size_t edge_count;
} weir_scheduled_block;

typedef struct weir_scheduled_function {
  const char* name;
  weir_stage stage;
  weir_type result_type;
  const weir_scheduled_node* nodes;
  size_t node_count;
  const weir_scheduled_block* blocks;
  size_t block_count;
} weir_scheduled_function;

WEIR_C_API weir_error* weir_schedule(const weir_module* module, weir_function function,
                                     weir_scheduled_function** scheduled);
WEIR_C_API void weir_scheduled_function_free(weir_scheduled_function* scheduled);
