// Engines and their code in C. Include <weir/weir_c.h>.
#pragma once

#include "weir/c/module.h"
#include "weir/gdb_interface.h"

typedef struct weir_engine weir_engine;
typedef struct weir_code weir_code;

// What passes between running code and the runtime, as in runtime_interface.h.

enum {
  WEIR_TRAP_NULL,
  WEIR_TRAP_BOUNDS,
  WEIR_TRAP_DIVIDE,
  WEIR_TRAP_STACK_OVERFLOW,
  WEIR_TRAP_OUT_OF_MEMORY,
  WEIR_TRAP_TYPE,
  WEIR_TRAP_UNREACHABLE,
  WEIR_TRAP_EXCEPTION,
  WEIR_TRAP_EXIT,
  WEIR_TRAP_UNBOUND
};

typedef struct weir_trap {
  uint8_t kind;
  uint32_t line;
} weir_trap;

/// NULL if there is no such kind.
WEIR_C_API const char* weir_trap_name(uint8_t kind);

/// Lives in your thread, and starts as zero.
typedef struct weir_frame_anchor {
  uintptr_t stack_limit;  // Code traps before its frames go below this.
  void* entry_frame;
  void* exit_frame;
  uint64_t exception;  // A C function or a hook throws by setting it.
  bool has_trapped;    // Whether a trap ended the last call through a C entry point.
  weir_trap trap;
} weir_frame_anchor;

typedef struct weir_outcome {
  uint64_t bits;
  bool has_trapped;
  weir_trap trap;
} weir_outcome;

typedef struct weir_exited_frame {
  uint64_t id;
  const weir_type* types;
  const uint64_t* values;
  size_t count;
} weir_exited_frame;

/// Each is optional, and gets `context` first.
typedef struct weir_hooks {
  void* context;
  uint64_t (*on_side_exit)(void* context, void* thread, const weir_exited_frame* frames,
                           size_t count, uint32_t line);
  uint64_t (*on_trap)(void* context, void* thread, weir_trap trap);
  void (*on_unbound)(void* context, void* thread, const char* name);
} weir_hooks;

typedef struct weir_binding {
  const char* entry;
  uint64_t (*function)(void* thread, uint64_t, uint64_t, uint64_t);
} weir_binding;

/// Cast to and from the function's own type.
typedef void (*weir_any_function)(void);

// Engines.

/// Either may be NULL, for the host's.
typedef struct weir_target {
  const char* architecture;
  const char* cpu;
} weir_target;

typedef struct weir_engine_options {
  weir_target target;
  const weir_binding* bindings;
  size_t binding_count;
  weir_hooks hooks;
  struct weir_gdb_interface gdb;  // weir_gdb(), from <weir/gdb.h>.
  const char* perf_folder;
} weir_engine_options;

/// The architectures for which an engine can be made, the host's at 0. NULL past the last.
WEIR_C_API const char* weir_runnable_architecture(size_t index);

WEIR_C_API weir_error* weir_engine_new(const weir_model* model, const weir_engine_options* options,
                                       weir_engine** engine);
WEIR_C_API void weir_engine_free(weir_engine* engine);
WEIR_C_API weir_error* weir_compile(weir_engine* engine, const weir_module* module,
                                    const weir_compile_options* options, weir_code** code);
WEIR_C_API weir_error* weir_compile_to_assembly(const weir_module* module,
                                                const weir_target* target,
                                                const weir_compile_options* options,
                                                weir_buffer* text);
WEIR_C_API weir_error* weir_compile_to_object(const weir_module* module, const weir_target* target,
                                              const weir_compile_options* options,
                                              weir_buffer* object);

// Externs and globals.

WEIR_C_API weir_error* weir_bind(weir_engine* engine, const char* name, weir_any_function function);
WEIR_C_API weir_error* weir_bind_code(weir_engine* engine, const char* name, const weir_code* code,
                                      weir_function function);
WEIR_C_API weir_error* weir_unbind(weir_engine* engine, const char* name);
WEIR_C_API weir_error* weir_extern_address(weir_engine* engine, const char* name,
                                           const weir_type* parameters, size_t count,
                                           weir_type result, const weir_extern_options* options,
                                           const void** address);
WEIR_C_API weir_error* weir_global_storage(weir_engine* engine, const char* name, weir_type type,
                                           uint64_t** storage);
WEIR_C_API void weir_release(weir_engine* engine, const char* name);

// Roots and frames.

/// Receives a live reference, never null, and returns the address to resume with.
typedef uint64_t (*weir_root_visitor)(void* context, uint64_t address);

typedef struct weir_position {
  const char* function;  // It lasts as long as the code.
  uint32_t line;
  uintptr_t address;
} weir_position;

/// If these fail, which takes a NULL or a lack of memory, some roots were not visited.
WEIR_C_API weir_error* weir_visit_frame_roots(const weir_engine* engine, void* thread,
                                              weir_root_visitor visitor, void* context);
WEIR_C_API weir_error* weir_visit_global_roots(const weir_engine* engine, weir_root_visitor visitor,
                                               void* context);
/// Writes up to `capacity` frames, the innermost first, and gives the number that there are.
WEIR_C_API size_t weir_backtrace(const weir_engine* engine, void* thread, weir_position* frames,
                                 size_t capacity);
WEIR_C_API bool weir_position_at(const weir_engine* engine, uintptr_t returnAddress,
                                 weir_position* position);

// Code.

/// The counts of barriers are 0 unless the compile was asked for them.
typedef struct weir_statistics {
  uint64_t functions;
  uint64_t code_size;
  uint64_t hot_code_size;
  uint64_t barriers_inserted;
  uint64_t barriers_elided;
  uint64_t barriers_coalesced;
  uint64_t shared_tests;
} weir_statistics;

WEIR_C_API void weir_code_free(weir_code* code);
WEIR_C_API weir_function weir_code_find(const weir_code* code, const char* name);
WEIR_C_API weir_statistics weir_code_statistics(const weir_code* code);
WEIR_C_API weir_error* weir_invoke(const weir_code* code, void* thread, weir_function function,
                                   const uint64_t* arguments, size_t count, weir_outcome* outcome);
/// A C function that takes the thread and then the arguments.
WEIR_C_API weir_error* weir_code_entry(const weir_code* code, weir_function function,
                                       weir_any_function* entry);
WEIR_C_API weir_error* weir_code_bytes(const weir_code* code, weir_function function,
                                       const uint8_t** bytes, size_t* size);
