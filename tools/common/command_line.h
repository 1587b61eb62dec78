#pragma once

#include <span>
#include <string>
#include <vector>

#include <llvm/Support/CommandLine.h>

namespace weir::tools {

/// Fills in the options that are declared. Exits by itself after --help, --version or an unknown
/// option. A negative number is an argument, and no option.
void parseOptions(std::span<char*> words, llvm::StringRef overview);

/// The words that a positional list took, as they were written.
std::vector<std::string> wordsOf(const llvm::cl::list<std::string>& positional);

}  // namespace weir::tools
