#include "bench/compile/inputs.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include <llvm/Support/MemoryBuffer.h>

#include "bench/support.h"
#include "tests/fuzz/generator/program.h"

namespace weir::bench {
namespace {

std::vector<Input> generateInputs(fuzz::Style style, int size) {
  const auto count = static_cast<size_t>(std::clamp(3000 / size, 1, 16));
  std::vector<Input> inputs;
  for (uint64_t seed = size; inputs.size() < count; ++seed) {
    // The generator overshoots as it ends a function.
    const fuzz::Program program = generateProgram(seed, style, std::max(size * 3 / 4, size - 40));
    if (std::abs((static_cast<double>(countInstructions(program.subject)) / size) - 1) < 0.1) {
      inputs.push_back({program.subject, program.text(), "main"});
    }
  }
  return inputs;
}

std::string readKernelFile(std::string_view name) {
  const std::string path = fmt::format("{}/{}", WEIR_KERNEL_FOLDER, name);
  const auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer) fail(fmt::format("cannot read '{}': {}", path, buffer.getError().message()));
  return (*buffer)->getBuffer().str();
}

std::vector<Input> kernelInputs() {
  std::vector<Input> inputs;
  std::istringstream results(readKernelFile("results"));
  for (std::string name, result; results >> name >> result;) {
    inputs.push_back({readKernelFile(name + ".kernel.weir"), readKernelFile(name + ".check.weir"),
                      name + ".check"});
  }
  return inputs;
}

}  // namespace

std::vector<InputSet> makeInputSets(const std::string& filter) {
  const llvm::Regex pattern = filterPattern(filter);
  std::vector<InputSet> sets;
  const auto addGenerated = [&](std::string_view stem, fuzz::Style style, int size) {
    const std::string name = fmt::format("{}-{}", stem, size);
    if (pattern.match(name)) sets.push_back({name, generateInputs(style, size)});
  };
  for (const int size : {40, 100, 300, 1000, 5000})
    addGenerated("mixed", fuzz::Style::Typical, size);
  for (const int size : {40, 300, 5000}) addGenerated("plain", fuzz::Style::BarrierFree, size);
  if (pattern.match("kernels")) sets.push_back({"kernels", kernelInputs()});
  return sets;
}

size_t countInstructions(const std::string& text) {
  const llvm::StringRef source(text);
  return source.substr(source.find("func @")).count("\n  ");
}

}  // namespace weir::bench
