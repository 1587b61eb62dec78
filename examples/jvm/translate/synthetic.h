// Static methods that the virtual machine adds to a class. They are compiled on their first call,
// like all others.
#pragma once

#include "examples/jvm/translate/substitutes.h"

namespace weir::jvm {

/// Initialises the class, unless that has begun.
Method& initialiserOf(Class& type);
Value emitInitialiser(Emitter& b, const Call& call);

/// Allocates an object, or an array from that many lengths.
Method& allocatorOf(Class& type, size_t lengthCount);
Value emitAllocator(Emitter& b, const Call& call);

/// Does `new C()`.
Method& creatorOf(Class& type);
Value emitCreator(Emitter& b, const Call& call);

}  // namespace weir::jvm
