// Substitutes that map the library's bulk operations to Weir's `fill` and `copy`.
#pragma once

#include "examples/jvm/translate/substitutes.h"

namespace weir::jvm {

Value emitFill(Emitter& b, const Call& call);
Value emitArrayCopy(Emitter& b, const Call& call);
Value emitCopyOf(Emitter& b, const Call& call);
Value emitMismatch(Emitter& b, const Call& call);
Value emitClone(Emitter& b, const Call& call);
Value emitNewInstance(Emitter& b, const Call& call);

}  // namespace weir::jvm
