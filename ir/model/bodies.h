// A model's bodies: what they may hold, and how they are readied for expansion. All throw Error.
#pragma once

#include <string>
#include <string_view>

#include "ir/graph/gc_model.h"
#include "ir/model/sites.h"

namespace weir::model {

/// Refuses the instructions that no pass would lower once a body has been expanded.
void checkInstructions(const Module& bodies);

/// Inlines every call between bodies.
void flattenBodies(Module& bodies);

/// Drops lines and value names, in favour of those of each site.
void forgetSource(Module& bodies);

enum class Role : uint8_t { Barrier, Poll, Allocator };

/// Finds a flattened body, and checks that it can play this role for `part` of the description.
FunctionId bodyFor(const GcModel& model, const std::string& part, std::string_view name, Role role,
                   const BodySignature& signature);

}  // namespace weir::model
