#pragma once

#include <string>

#include "ir/graph/module.h"

namespace weir::optdriver {

/// The sea of nodes for Graphviz, with a cluster for each function. Control edges are thick and
/// red, effect edges dashed and blue, and data edges thin and black.
std::string drawGraph(const Module& module);

}  // namespace weir::optdriver
