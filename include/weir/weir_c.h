// The C API. docs/embedding.md is its guide. Each function does what its twin in the C++ headers
// does, and those have the longer comments.
//
// - A function that can fail gives a weir_error, or NULL on success. After a failure, what it would
//   have made is NULL.
// - Declarations and builders keep their first error instead, and give empty handles from then on.
// - Objects may be freed in any order. Each keeps alive what it needs.
// - Strings end in a zero byte. Strings and arrays are read only during the call.
// - Options may be NULL, and zeroed options are the defaults. Any other NULL is an error or, where
//   there is nowhere to report one, does nothing.
#pragma once

#include "weir/c/builder.h"
#include "weir/c/engine.h"
#include "weir/c/module.h"
#include "weir/c/scheduled_function.h"
#include "weir/c/unlinked_code.h"
