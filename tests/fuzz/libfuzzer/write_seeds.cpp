// Writes what the fuzzers start from, into a folder:
//
//   ir/         each .weir file in the tests
//   model/      each .model file in the tests, and each preset
//   dictionary  the words of both formats
#include <filesystem>
#include <fstream>
#include <string>

#include <fmt/core.h>

#include "ir/model/sites.h"
#include "ir/presets/presets.h"

namespace weir::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kOtherWords[] = {"func @",
                                            "struct ",
                                            "extern @",
                                            "global @",
                                            "model ",
                                            " const",
                                            " tag ",
                                            " at ",
                                            " -> ",
                                            " noinline",
                                            " inline",
                                            " private",
                                            " stage(",
                                            ", unchecked",
                                            ", unzeroed",
                                            ", leaf",
                                            ", host",
                                            ", catches",
                                            ", catch ",
                                            ", state ",
                                            ", bounded",
                                            ", probability ",
                                            ", probabilities [",
                                            ", combined",
                                            ", unguarded",
                                            "guard ",
                                            "null",
                                            "true",
                                            "false",
                                            "nan",
                                            "inf",
                                            "-1",
                                            "0x7fffffff",
                                            "0x80000000",
                                            "0x8000000000000000",
                                            "references ",
                                            "objects {",
                                            "thread {",
                                            "marks_alone",
                                            "null_guard ",
                                            "entry ",
                                            "barrier ",
                                            "array_tags: {",
                                            "x86_register: ",
                                            "aarch64_register: ",
                                            "mask: ",
                                            "kind: ",
                                            "elide: ",
                                            "$referenceSize"};

void writeFile(const fs::path& path, std::string_view text) {
  std::ofstream out(path);
  out.exceptions(std::ios::failbit | std::ios::badbit);
  out << text << std::flush;
}

/// A lit test is mostly comments, on which mutations are wasted. The first line stays.
std::string withoutComments(const fs::path& path) {
  std::ifstream in(path);
  std::string text;
  for (std::string line; std::getline(in, line);) {
    if (text.empty() || !line.starts_with(';')) text += line + '\n';
  }
  return text;
}

void writeDictionary(const fs::path& path) {
  std::string text;
  const auto add = [&](const auto& words) {
    for (const std::string_view word : words) text += fmt::format("\"{}\"\n", word);
  };
  for (const OpInfo& row : kOpTable) {
    if (!row.name.starts_with('(')) add(std::array{row.name});
  }
  for (unsigned i = 0; i < kTypeCount; ++i) add(std::array{typeName(static_cast<Type>(i))});
  add(kConditionNames);
  add(kStageNames);
  add(kStateBitNames);
  add(kRefModeNames);
  add(model::kSiteNames);
  add(model::kElisionNames);
  add(kOtherWords);
  writeFile(path, text);
}

void writeSeeds(const fs::path& tests, const fs::path& out) {
  fs::create_directories(out / "ir");
  fs::create_directories(out / "model");
  for (const auto& entry : fs::recursive_directory_iterator(tests)) {
    const fs::path& path = entry.path();
    if (path.extension() != ".weir" && path.extension() != ".model") continue;
    const std::string name =
        path.parent_path().filename().string() + "-" + path.filename().string();
    writeFile(out / (path.extension() == ".weir" ? "ir" : "model") / name, withoutComments(path));
  }
  for (size_t i = 0; i < preset::kCollectorNames.size(); ++i) {
    writeFile(out / "model" / preset::kCollectorNames[i],
              preset::modelText({.collector = static_cast<preset::Collector>(i)}));
  }
  writeDictionary(out / "dictionary");
}

}  // namespace
}  // namespace weir::fuzz

int main(int argc, char** argv) {
  if (argc != 3) {
    fmt::print(stderr, "usage: write_seeds TESTS OUTPUT\n");
    return 1;
  }
  weir::fuzz::writeSeeds(argv[1], argv[2]);
}
