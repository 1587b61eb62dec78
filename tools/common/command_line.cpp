#include "tools/common/command_line.h"

#include <cerrno>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

namespace weir::tools {
namespace {

namespace cl = llvm::cl;

bool isNegativeNumber(llvm::StringRef word) {
  return word.consume_front("-") && !word.empty() &&
         (llvm::isDigit(word[0]) || word[0] == '.' || word == "inf");
}

// Leaves --help and --version as the only options of LLVM's that show, and makes them our own.
void adoptGenericOptions() {
  llvm::StringMap<cl::Option*>& options = cl::getRegisteredOptions();
  options.lookup("help-list")->removeArgument();
  options.lookup("help")->setDescription("show this text");
  options.lookup("version")->setDescription("show Weir's version");
  cl::SetVersionPrinter([](llvm::raw_ostream& out) {
    out << program_invocation_short_name << " " WEIR_VERSION "\n";
  });
}

}  // namespace

void parseOptions(std::span<char*> words, llvm::StringRef overview) {
  // The parser would take a negative number for an option, unless a space comes first.
  std::vector<std::string> shielded;
  for (const std::string word : words)
    shielded.push_back(isNegativeNumber(word) ? " " + word : word);
  std::vector<const char*> pointers;
  for (const std::string& word : shielded) pointers.push_back(word.c_str());
  adoptGenericOptions();
  cl::ParseCommandLineOptions(static_cast<int>(pointers.size()), pointers.data(), overview);
}

std::vector<std::string> wordsOf(const cl::list<std::string>& positional) {
  std::vector<std::string> words;
  for (const llvm::StringRef word : positional) {
    words.push_back((isNegativeNumber(word.ltrim()) ? word.ltrim() : word).str());
  }
  return words;
}

}  // namespace weir::tools
