#pragma once

#include <string_view>

#include <llvm/Support/JSON.h>

namespace weir::optdriver {

/// JSON holds only UTF-8, but names and comments may hold any bytes.
inline llvm::json::Value jsonText(std::string_view text) {
  return llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text);
}

}  // namespace weir::optdriver
