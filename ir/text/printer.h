#pragma once

#include <string>

#include "ir/graph/module.h"

namespace weir {

/// Where printed text comes from, from `offset` up to that of the next origin.
struct TextOrigin {
  size_t offset;
  uint32_t line;  // In the source, or 0.
  Version version;
};

/// The canonical text: it depends only on the graph's shape and its source names, and parses back
/// to a graph that prints the same.
std::string printModule(const Module& module);
/// The structs and the symbols, and only these functions.
std::string printModule(const Module& module, llvm::ArrayRef<FunctionId> functions);
std::string printFunction(const Module& module, const Function& function,
                          std::vector<TextOrigin>* origins = nullptr);

/// A region's label before it is made unique: its name and its version.
std::string labelOf(const Function& function, RegionId region);

/// The graph as it is stored, with node ids and every edge. It cannot be parsed.
std::string printGraph(const Module& module);

}  // namespace weir
