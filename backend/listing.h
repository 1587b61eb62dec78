#pragma once

#include <string>

#include "backend/target.h"

namespace weir::backend {

/// Disassembles a function, with the labels of its blocks and the names of what it calls.
std::string printListing(const Target& target, const Module& module, const Function& function,
                         const ObjectCode& code);

}  // namespace weir::backend
