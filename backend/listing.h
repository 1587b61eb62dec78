#pragma once

#include <string>

#include "backend/target.h"
#include "ir/text/printer.h"

namespace weir::backend {

/// Disassembles a function, with the labels and paths of its blocks, the names of what it calls,
/// source lines and stack maps.
std::string printListing(const Target& target, const Module& module, const Function& function,
                         const ObjectCode& code, std::vector<TextOrigin>* origins = nullptr);

/// Disassembles the stubs that fill and copy.
std::string printStubs(const Target& target, const Stubs& stubs);

/// The name of such a stub, which ends in the bits of its element.
std::string stubName(Symbol symbol);

/// The name of any symbol. Those of the stubs and the host's may equal a name in the module.
std::string symbolName(const Module& module, Symbol symbol);

}  // namespace weir::backend
