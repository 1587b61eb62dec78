#include "bench/fill/run_tool.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>

#include "bench/support.h"

namespace weir::bench {
namespace {

std::string temporaryFile() {
  llvm::SmallString<128> path;
  if (const std::error_code error = llvm::sys::fs::createTemporaryFile("weir-bench", "", path)) {
    fail(fmt::format("cannot create a temporary file: {}", error.message()));
  }
  return std::string(path);
}

absl::StatusOr<std::string> run(const std::string& program, const std::vector<std::string>& command,
                                std::string_view input) {
  const std::string in = temporaryFile();
  const llvm::FileRemover removesIn(in);
  const std::string out = temporaryFile();
  const llvm::FileRemover removesOut(out);
  if (const std::error_code error = llvm::sys::writeFileWithEncoding(in, input)) {
    return absl::InternalError(fmt::format("cannot write {}: {}", in, error.message()));
  }
  const std::vector<llvm::StringRef> words(command.begin(), command.end());
  const int status =
      llvm::sys::ExecuteAndWait(program, words, std::nullopt, {in, out, std::nullopt});
  const auto output = llvm::MemoryBuffer::getFile(out);
  if (status == 0 && output) return (*output)->getBuffer().str();
  return absl::InternalError(fmt::format("'{}' failed", fmt::join(command, " ")));
}

}  // namespace

std::string runTool(const std::vector<std::string>& command, std::string_view input) {
  const auto program = llvm::sys::findProgramByName(command.front());
  if (!program) fail(fmt::format("cannot find '{}'", command.front()));
  return orExit(run(*program, command, input));
}

}  // namespace weir::bench
