#pragma once

#include "weir/weir_c.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The twin of compileInCpp in main.cpp. Gives the size of the code, or 0 after an error.
uint64_t compileInC(const weir_model* model, weir_engine* engine, int steps);

#ifdef __cplusplus
}
#endif
