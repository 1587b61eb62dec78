#pragma once

#include "backend/stubs.h"

namespace weir {

/// The backend::DispatchFunction of an engine, whose context is its EngineCore.
void dispatch(void* context, void* thread, backend::DispatchFrame* frame,
              backend::Stub reason) noexcept;

}  // namespace weir
