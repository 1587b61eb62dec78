#pragma once

#include <memory>
#include <string_view>

#include "ir/graph/module.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace weir::bench {

// Names in the translated module. A function takes the thread before its own parameters.
inline constexpr std::string_view kFunctionPrefix = "weir.";
inline constexpr std::string_view kRuntimePrefix = "runtime.";
inline constexpr std::string_view kSymbolPrefix = "symbol.";  // Externs and globals.
/// `trap(kind: i32, line: i32)`, which does not return.
inline constexpr std::string_view kTrapFunction = "trap";

/// The LLVM IR for a module at Stage::Expanded: the same checks, polls and barriers, but no stack
/// maps and no stack-overflow check. So its code must not meet a collection.
std::unique_ptr<llvm::Module> translateToLlvm(const Module& module, llvm::LLVMContext& context);

}  // namespace weir::bench
