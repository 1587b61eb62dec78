#include "bench/kernel_files.h"

#include <algorithm>
#include <filesystem>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include "bench/support.h"

namespace weir::bench {
namespace {

llvm::StringRef commentValue(llvm::StringRef source, std::string_view key) {
  return source.split(fmt::format("; {}: ", key)).second.split('\n').first;
}

Kernel readKernel(const std::filesystem::path& path) {
  const auto buffer = llvm::MemoryBuffer::getFile(path.string());
  if (!buffer)
    fail(fmt::format("cannot read '{}': {}", path.string(), buffer.getError().message()));
  const llvm::StringRef source = (*buffer)->getBuffer();
  Kernel kernel{path.stem(), path, source.str(), 0, {}};
  if (commentValue(source, "operations").getAsDouble(kernel.operations) || kernel.operations <= 0) {
    fail(fmt::format("{}: error: expected a comment '; operations: N'", kernel.path));
  }
  for (const llvm::StringRef set : llvm::split(commentValue(source, "sets"), ' ')) {
    if (!set.empty()) kernel.sets.push_back(set.str());
  }
  return kernel;
}

}  // namespace

std::vector<Kernel> readKernels(const std::string& folder, const std::string& filter) {
  const llvm::Regex pattern = filterPattern(filter);
  const auto matches = [&](const std::string& name) { return pattern.match(name); };

  std::vector<Kernel> kernels;
  std::error_code error;
  for (const auto& file : std::filesystem::directory_iterator(folder, error)) {
    if (file.path().extension() != ".weir") continue;
    Kernel kernel = readKernel(file.path());
    if (matches(kernel.name) || std::ranges::any_of(kernel.sets, matches)) {
      kernels.push_back(std::move(kernel));
    }
  }
  if (error) fail(fmt::format("cannot read '{}': {}", folder, error.message()));
  std::ranges::sort(kernels, {}, &Kernel::name);
  return kernels;
}

}  // namespace weir::bench
