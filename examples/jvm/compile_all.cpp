#include "examples/jvm/compile_all.h"

#include <algorithm>
#include <ctime>
#include <set>

#include <llvm/Support/PrettyStackTrace.h>

#include "examples/jvm/classfile/bytecode.h"

namespace weir::jvm {
namespace {

std::set<std::string> findClasses(const ClassPath& folders,
                                  const std::vector<std::string>& prefixes) {
  std::set<std::string> names;
  for (const std::filesystem::path& folder : folders) {
    if (!is_directory(folder)) throw Error("{} is not a folder", folder.string());
    for (const std::filesystem::path& path :
         std::filesystem::recursive_directory_iterator(folder)) {
      if (path.extension() != ".class" || path.stem() == "module-info") continue;
      const std::string name = path.lexically_relative(folder).replace_extension().string();
      const auto fits = [&](const std::string& prefix) { return dotted(name).starts_with(prefix); };
      if (prefixes.empty() || std::ranges::any_of(prefixes, fits)) names.insert(name);
    }
  }
  if (names.empty()) throw Error("there is no such class to compile");
  return names;
}

std::string_view reasonToSkip(const Method& method) {
  if (method.is(kAbstract)) return "abstract";
  if (method.is(kNative)) return "native";
  for (const Instruction& instruction : decode(*method.owner.file, method.member).instructions) {
    if (instruction.action == Action::InvokeDynamic) return "invokedynamic";
    if (instruction.action == Action::Monitor) return "monitors";
  }
  return {};
}

auto timed(double& seconds, auto action) {
  const std::clock_t start = std::clock();
  auto result = action();
  seconds += static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  return result;
}

class Corpus {
 public:
  explicit Corpus(const VmOptions& options)
      : vm_(options), checked_(options.compile), plain_(options.compile) {
    checked_.verify = checked_.countBarriers = true;
    plain_.verify = false;
  }

  void compileClass(std::string_view name) {
    attempt(std::string(name), [&] {
      Class& type = vm_.classes().load(name);
      ++classes_;
      for (const Member& member : type.file->methods) {
        Method& method = type.resolveMethod(member.name, member.descriptor);
        attempt(method.symbol, [&] { compileMethod(method); });
      }
    });
  }

  bool report(std::string_view target) const {
    const auto row = [](std::string_view label, auto value) {
      fmt::print("  {:<36}{:>12}\n", label, value);
    };
    const auto rate = [&](uint64_t count) {
      return compiled_ == 0 ? 0 : static_cast<uint64_t>(static_cast<double>(count) / compileTime_);
    };
    fmt::print("{}\n", target);
    row("classes", classes_);
    row("methods compiled", compiled_);
    for (const auto& [reason, count] : skipped_)
      row(fmt::format("methods skipped: {}", reason), count);
    row("failures", failures_);
    row("instructions left as errors", deferredErrors_);
    row("bytes of bytecode", bytecodeSize_);
    row("bytes of bytecode inlined", inlinedSize_);
    row("barriers inserted", barriers_.inserted);
    row("barriers elided", barriers_.elided);
    row("barriers coalesced", barriers_.coalesced);
    row("tests that those share", barriers_.sharedTests);
    row("bytes of code", codeSize_);
    row("bytes of hot code", hotCodeSize_);
    row("CPU seconds translating", fmt::format("{:.2f}", translateTime_));
    row("CPU seconds compiling, unchecked", fmt::format("{:.2f}", compileTime_));
    row("methods compiled a second", rate(compiled_));
    row("bytes a second, with the inlined", rate(bytecodeSize_ + inlinedSize_));
    return failures_ == 0;
  }

 private:
  template <typename Action>
  void attempt(const std::string& subject, Action action) {
    const llvm::PrettyStackTraceString crashNote(subject.c_str());
    try {
      action();
    } catch (const Error& error) {
      ++failures_;
      fmt::print(stderr, "weirjvm: error: {}: {}\n", subject, error.what());
    }
  }

  // It is compiled twice, as the checkers would swamp the time.
  void compileMethod(Method& method) {
    if (const std::string_view reason = reasonToSkip(method); !reason.empty()) {
      ++skipped_[reason];
      return;
    }
    const Unit unit =
        timed(translateTime_, [&] { return vm_.translate(method, {.ignoresSubstitute = true}); });
    const jit::Statistics made = check(vm_.engine().compile(unit.module, checked_)).statistics();
    timed(compileTime_, [&] { return check(vm_.engine().compile(unit.module, plain_)); });
    ++compiled_;
    deferredErrors_ += unit.bodies[0].deferredErrors;
    bytecodeSize_ += method.member.code.size();
    inlinedSize_ += unit.inlinedBytes;
    barriers_.inserted += made.barriers->inserted;
    barriers_.elided += made.barriers->elided;
    barriers_.coalesced += made.barriers->coalesced;
    barriers_.sharedTests += made.barriers->sharedTests;
    codeSize_ += made.codeSize;
    hotCodeSize_ += made.hotCodeSize;
  }

  Vm vm_;
  jit::CompileOptions checked_;
  jit::CompileOptions plain_;
  uint64_t classes_ = 0;
  uint64_t compiled_ = 0;
  std::map<std::string_view, uint64_t> skipped_;
  uint64_t failures_ = 0;
  uint64_t deferredErrors_ = 0;
  uint64_t bytecodeSize_ = 0;
  uint64_t inlinedSize_ = 0;
  jit::BarrierCounts barriers_;
  uint64_t codeSize_ = 0;
  uint64_t hotCodeSize_ = 0;
  double translateTime_ = 0;
  double compileTime_ = 0;
};

}  // namespace

bool compileAll(const VmOptions& options, const ClassPath& folders,
                const std::vector<std::string>& prefixes) {
  const std::set<std::string> names = findClasses(folders, prefixes);
  std::vector<jit::Target> targets = {options.target};
  if (options.target.architecture.empty() && options.target.cpu.empty()) {
    targets.clear();
    for (const std::string& architecture : jit::runnableArchitectures())
      targets.push_back({architecture});
  }
  bool isClean = true;
  for (const jit::Target& target : targets) {
    VmOptions forTarget = options;
    forTarget.target = target;
    Corpus corpus(forTarget);
    for (const std::string& name : names) corpus.compileClass(name);
    isClean &= corpus.report(target.architecture.empty() ? target.cpu : target.architecture);
  }
  return isClean;
}

}  // namespace weir::jvm
