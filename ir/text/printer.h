#pragma once

#include <string>

#include "ir/graph/module.h"

namespace weir {

/// The canonical text: it depends only on the graph's shape and its source names, and parses back
/// to a graph that prints the same.
std::string printModule(const Module& module);
/// The structs and the symbols, and only these functions.
std::string printModule(const Module& module, llvm::ArrayRef<FunctionId> functions);
std::string printFunction(const Module& module, const Function& function);

/// A region's label before it is made unique: its name and its version.
std::string labelOf(const Function& function, RegionId region);

/// The graph as it is stored, with node ids and every edge. It cannot be parsed.
std::string printGraph(const Module& module);

}  // namespace weir
