#include "tools/optdriver/files.h"

#include <system_error>

#include <fmt/core.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

namespace weir::optdriver {
namespace {

namespace fs = llvm::sys::fs;

// A stream that is destroyed with an error pending aborts the process.
std::error_code writeAll(llvm::raw_fd_ostream& stream, std::string_view text) {
  stream << text;
  stream.flush();
  const std::error_code error = stream.error();
  stream.clear_error();
  return error;
}

std::error_code writeInPlace(const std::string& path, std::string_view text) {
  std::error_code error;
  llvm::raw_fd_ostream stream(path, error);
  return error ? error : writeAll(stream, text);
}

std::error_code replaceFile(const std::string& path, std::string_view text) {
  llvm::SmallString<128> target;  // What a symbolic link leads to, so that the link stays.
  if (fs::real_path(path, target)) target = path;
  llvm::Expected<fs::TempFile> file = fs::TempFile::create(target + ".%%%%%%.tmp");
  if (!file) return llvm::errorToErrorCode(file.takeError());
  llvm::raw_fd_ostream stream(file->FD, /*shouldClose=*/false);
  if (const std::error_code error = writeAll(stream, text)) {
    llvm::consumeError(file->discard());
    return error;
  }
  return llvm::errorToErrorCode(file->keep(target));
}

}  // namespace

absl::StatusOr<std::string> readInput(const std::string& path) {
  const auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (buffer) return (*buffer)->getBuffer().str();
  return absl::InvalidArgumentError(
      fmt::format("cannot read '{}': {}", path, buffer.getError().message()));
}

absl::Status writeOutput(const std::string& path, std::string_view text) {
  const bool isStream = path == "-" || (fs::exists(path) && !fs::is_regular_file(path));
  const std::error_code error = isStream ? writeInPlace(path, text) : replaceFile(path, text);
  if (!error) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format("cannot write '{}': {}", path, error.message()));
}

}  // namespace weir::optdriver
