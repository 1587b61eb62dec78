// GDB's interface for JIT compilers, in C. See weir/gdb.h.
#pragma once

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C.
#include <stdint.h>

struct weir_gdb_entry {
  struct weir_gdb_entry* next;
  struct weir_gdb_entry* previous;
  const char* object;
  uint64_t object_size;
};

struct weir_gdb_descriptor {
  uint32_t version;
  uint32_t action;
  struct weir_gdb_entry* relevant;
  struct weir_gdb_entry* first;
};

/// Both null, or what weir_gdb() gives.
struct weir_gdb_interface {
  struct weir_gdb_descriptor* descriptor;
  void (*notify)(void);
};
// NOLINTEND(modernize-*, readability-identifier-naming)
