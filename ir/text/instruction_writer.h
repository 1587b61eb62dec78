#pragma once

#include <string>

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>

#include "ir/graph/module.h"

namespace weir::text {

/// The names of the bits that are set, the lowest first.
llvm::SmallVector<std::string_view, kStateBitCount> flagNames(StateMask mask);

/// Appends an instruction from its opcode on. The caller decides how inputs and targets look.
void writeInstruction(std::string& out, const Module& module, const Function& function, NodeId id,
                      llvm::function_ref<void(size_t input)> writeInput,
                      llvm::function_ref<void(uint32_t successor)> writeTarget);

/// Calls `visit` on each input that writeInstruction passes to `writeInput`. The others are the
/// constants that make up cases, probabilities and frames.
void forEachWrittenInput(const Module& module, const Function& function, NodeId id,
                         llvm::function_ref<void(NodeId)> visit);

/// Appends "func @name(...) -> type attributes {".
void writeFunctionHeader(std::string& out, const Function& function,
                         llvm::function_ref<void(NodeId parameter)> writeParameter);

}  // namespace weir::text
