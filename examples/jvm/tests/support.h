#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "examples/jvm/vm/vm.h"

namespace weir::jvm {

inline VmOptions testOptions() {
  return {.classPath = {WEIR_JVM_CLASSES, builtJavaBase()},
          .runtime = {.heapSize = 4 << 20},
          .compile = {.verify = true}};
}

inline std::string readFile(const std::filesystem::path& path) {
  const std::ifstream stream(path, std::ios::binary);
  if (!stream) throw Error("{} cannot be read", path.string());
  std::ostringstream bytes;
  bytes << stream.rdbuf();
  return bytes.str();
}

/// The message of the Error that `action` throws, or nothing.
template <typename Action>
std::string errorFrom(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace weir::jvm
