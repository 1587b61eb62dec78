// What a program that links one of Weir's ELF objects can read, in C or C++: see
// docs/object-files.md.
#pragma once

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C.
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { WEIR_STACK_MAP_VERSION = 1, WEIR_IN_FRAME = 64 };

/// A place where a frame can wait: the return address of a call or of a trap.
struct weir_map_site {
  uint32_t return_offset;  // From the function's start. Sites are sorted by it.
  uint32_t frame_size;     // From the stack pointer at that address up to the frame's base.
  uint32_t line;
  uint32_t first_root;  // Among the function's places.
  uint32_t root_count;
  uint16_t saved_count;  // So many of the function's first places hold the caller's registers.
  uint8_t is_safepoint;  // If not, it lists no roots.
  uint8_t trap;          // For a trap, its kind plus one.
};

/// A word of a frame, or a register. A frame's base is the stack pointer before the call.
struct weir_map_place {
  int32_t offset;  // From the frame's base.
  /// By hardware number. For a root, where it is, or WEIR_IN_FRAME. For a saved register, which one
  /// is at `offset`; the first saved place is the return address.
  uint16_t reg;
  uint16_t is_narrow;
};

/// The section `weir_stack_maps` has one for each function. Its sites follow, and then its places.
struct weir_function_map {
  uint32_t version;
  uint32_t size;  // In bytes, up to the next function's.
  int32_t code;   // The function's address, less that of this field.
  uint32_t code_size;
  uint32_t site_count;
};

/// The registers of the innermost compiled frame, which lies just above. The anchor's `exit_frame`
/// points to one while a slow path or a C function runs. A collector updates registers here.
struct weir_exit_frame {
  uint64_t registers[32];
  uintptr_t return_address;
};

struct weir_trap_frame {
  uint64_t reserved[34];
  struct weir_exit_frame exit;
};

/// The program may define this, and must not return from it: an object has no unwinder, so it gets
/// every trap, throw and side exit. The default is an illegal instruction.
void weir_object_trap(const void* reserved, void* thread, const struct weir_trap_frame* frame);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)
