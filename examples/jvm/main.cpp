// weirjvm: see docs/jvm.md.
#include <charconv>
#include <cstdio>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/InitLLVM.h>

#include "examples/jvm/compile_all.h"
#include "examples/jvm/vm/vm.h"
#include "tools/common/command_line.h"
#include "tools/common/shared_flags.h"
#include "tools/common/statistics.h"

namespace weir::jvm {
namespace {

namespace cl = llvm::cl;

enum ExitStatus : uint8_t { kSuccess, kBadInput, kFailedCheck, kUncaught };

struct Flags {
  tools::SharedFlags shared;
  cl::OptionCategory java{"Java"};
  cl::list<std::string> words{cl::Positional, cl::desc("[Class.method [ARG...]]"), cl::cat(java)};
  cl::opt<std::string> classPath{"cp",
                                 cl::desc("folders of class files, searched before java.base"),
                                 cl::value_desc("dir[:dir...]"), cl::cat(java)};
  cl::alias classPathInFull{"classpath", cl::desc("the same as -cp"), cl::aliasopt(classPath)};
  cl::opt<uint32_t> hot{"hot", cl::desc("optimise a method after this many calls and loop trips"),
                        cl::value_desc("n"), cl::init(VmOptions().hotAfter), cl::cat(java)};
  cl::opt<std::string> emit{"emit", cl::desc("print a method as Weir text, after any run"),
                            cl::value_desc("Class.method"), cl::cat(java)};
  cl::opt<bool> compileAll{
      "compile-all", cl::desc("check all of -cp or java.base; ARGs are prefixes"), cl::cat(java)};
};

template <typename T>
T parseNumber(std::string_view word, const Primitive& type) {
  T value{};
  const auto [end, problem] = std::from_chars(word.begin(), word.end(), value);
  if (problem != std::errc() || end != word.end()) throw Error("'{}' is no {}", word, type.name);
  return value;
}

uint64_t parseArgument(std::string_view descriptor, std::string_view word) {
  const auto* type = std::ranges::find(kPrimitives, descriptor, &Primitive::descriptor);
  switch (descriptor[0]) {
    case 'Z':
      if (word != "true" && word != "false") throw Error("'{}' is no boolean", word);
      return word == "true" ? 1 : 0;
    case 'B': return static_cast<uint32_t>(int32_t{parseNumber<int8_t>(word, *type)});
    case 'S': return static_cast<uint32_t>(int32_t{parseNumber<int16_t>(word, *type)});
    case 'C': return parseNumber<uint16_t>(word, *type);
    case 'I': return static_cast<uint32_t>(parseNumber<int32_t>(word, *type));
    case 'J': return static_cast<uint64_t>(parseNumber<int64_t>(word, *type));
    case 'F': return std::bit_cast<uint32_t>(parseNumber<float>(word, *type));
    case 'D': return std::bit_cast<uint64_t>(parseNumber<double>(word, *type));
    default: throw Error("only primitives can be given as arguments");
  }
}

// Java prints a question mark for half of a surrogate pair.
std::string toUtf8(const std::u16string& string) {
  const std::vector<llvm::UTF16> units(string.begin(), string.end());
  std::vector<llvm::UTF8> bytes(3 * units.size());
  const llvm::UTF16* next = units.data();
  llvm::UTF8* end = bytes.data();
  while (llvm::ConvertUTF16toUTF8(&next, units.data() + units.size(), &end,
                                  bytes.data() + bytes.size(),
                                  llvm::strictConversion) != llvm::conversionOK) {
    *end++ = '?';
    ++next;
  }
  return {bytes.data(), end};
}

// Gives the line that Java would print for the result.
std::string runMethod(Vm& vm, const std::vector<std::string>& words) {
  Method& method = vm.classes().findMethod(words[0]);
  const std::vector<std::string_view>& parameters = method.descriptor.parameters;
  if (!method.is(kStatic)) throw Error("{} is not static", method.javaName());
  if (words.size() - 1 != parameters.size()) {
    throw Error("{} takes {} argument{}, not {}", method.javaName(), parameters.size(),
                parameters.size() == 1 ? "" : "s", words.size() - 1);
  }
  std::vector<uint64_t> arguments;
  for (const std::string_view parameter : parameters) {
    arguments.push_back(parseArgument(parameter, words[arguments.size() + 1]));
  }
  const uint64_t result = vm.call(method, arguments);
  if (method.result == Type::Void) return "";
  return toUtf8(vm.stringOf(method.descriptor.result, result)) + "\n";
}

ExitStatus run(const Flags& flags) {
  const tools::SharedOptions shared = check(flags.shared.read());
  ClassPath given;
  for (const llvm::StringRef folder : llvm::split(flags.classPath, ':')) {
    if (folder.empty()) continue;
    if (!llvm::sys::fs::is_directory(folder)) {
      throw Error("-cp takes folders of class files, and '{}' is none", folder.str());
    }
    given.emplace_back(folder.str());
  }
  VmOptions options{given, shared.runtime, shared.target, shared.compile, flags.hot};
  options.classPath.push_back(builtJavaBase());
  const std::vector<std::string> words = tools::wordsOf(flags.words);
  if (flags.compileAll) {
    return compileAll(options, given.empty() ? options.classPath : given, words) ? kSuccess
                                                                                 : kFailedCheck;
  }
  if (words.empty() && flags.emit.empty()) throw Error("name a method to run: see --help");

  Vm vm(options);
  std::string output = words.empty() ? "" : runMethod(vm, words);
  if (!flags.emit.empty()) {
    output = check(vm.translate(vm.classes().findMethod(flags.emit), {.isSelfContained = true})
                       .module.print());
  }
  if (shared.gcStatistics) tools::printStatistics(vm.mutator().runtime().statistics());
  if (std::fwrite(output.data(), 1, output.size(), stdout) != output.size() ||
      std::fflush(stdout) != 0) {
    throw Error("the output cannot be written");
  }
  return kSuccess;
}

}  // namespace
}  // namespace weir::jvm

int main(int argc, char** argv) {
  using namespace weir::jvm;
  const llvm::InitLLVM llvm(argc, argv);
  Flags flags;
  cl::HideUnrelatedOptions({&flags.java, &flags.shared.compiler, &flags.shared.collector});
  weir::tools::parseOptions({argv, static_cast<size_t>(argc)},
                            "runs a static Java method, compiled by Weir\n");
  try {
    return run(flags);
  } catch (const UncaughtException& exception) {
    fmt::print(stderr, "Exception in thread \"main\" {}\n", exception.what());
    return kUncaught;
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "weirjvm: error: {}\n", error.what());
    return kBadInput;
  }
}
