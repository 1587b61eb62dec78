// GDB finds compiled code through two symbols with fixed names. Were they the library's, they would
// clash with those of any other JIT in the process. So a program that wants its code named in GDB
// includes this header, in C or C++, and passes weir_gdb() in its engine's options.
#pragma once

#include "weir/gdb_interface.h"

// NOLINTBEGIN(modernize-*, readability-*, *-reserved-identifier, cert-dcl*, misc-*,
// *-non-const-global-variables): GDB's names, in C.
#ifdef __cplusplus
extern "C" {
#endif

__attribute__((weak, visibility("default"))) struct weir_gdb_descriptor __jit_debug_descriptor = {
    1, 0, 0, 0};
__attribute__((weak, noinline, visibility("default"))) void __jit_debug_register_code(void) {
  __asm__ __volatile__("" ::: "memory");
}

static inline struct weir_gdb_interface weir_gdb(void) {
  const struct weir_gdb_interface interface = {&__jit_debug_descriptor, __jit_debug_register_code};
  return interface;
}

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-*, *-reserved-identifier, cert-dcl*, misc-*,
// *-non-const-global-variables)
