// A small embedder for tests: a thread, an engine, and a heap of boxes that all move in every
// collection.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "jit/engine.h"
#include "tests/unit/support/must.h"
#include "weir/preset_abi.h"

namespace weir::test {

struct Setting {
  backend::Architecture architecture;
  /// Few registers, implicit null checks, and the thread in the register that stubs would work in.
  bool isTight;
};
std::vector<Setting> allSettings();
void PrintTo(const Setting& setting, std::ostream* out);

/// A module's code, by the names of its functions.
struct Program {
  std::unique_ptr<CompiledModule> code;
  std::map<std::string, FunctionId, std::less<>> functions;

  FunctionId operator[](std::string_view name) const { return functions.at(std::string(name)); }
};

class Embedder : public testing::TestWithParam<Setting> {
 public:
  static Embedder& of(void* thread) {
    return *static_cast<Thread*>(static_cast<preset::Thread*>(thread))->embedder;
  }

  Engine& engine() { return *engine_; }
  void* thread() { return static_cast<preset::Thread*>(&thread_); }
  FrameAnchor& anchor() { return thread_.anchor; }
  const RefEncoding& refs() const { return model_->refs; }

  /// The source may use `struct Box { value: i64 }` and these:
  ///   @collect(ptr)          runs collect()
  ///   @box(ptr, i64) -> ref  collects, and makes a box
  ///   @host(ptr, i64) -> i64 runs `onHost`
  Module parse(std::string_view source) const;
  CompileOptions options() const;
  static Program named(const Module& module, std::unique_ptr<CompiledModule> code);
  Program compile(std::string_view source);

  Outcome invoke(const Program& program, std::string_view name,
                 const std::vector<uint64_t>& arguments = {}) {
    return program.code->invoke(thread(), program[name], arguments);
  }
  /// The result as a signed number, or "KIND, line N", or "exception VALUE, line N".
  std::string run(const Program& program, std::string_view name,
                  const std::vector<uint64_t>& arguments = {});

  /// The binding lasts as long as the test.
  template <typename Function>
  void bind(std::string_view name, Function function) {
    must(hold(name).bind(reinterpret_cast<const void*>(+function)));
  }
  SharedSymbol& hold(std::string_view name) {
    return *symbols_.emplace_back(must(engine_->symbol(name)));
  }

  uint64_t box(int64_t value);
  static int64_t valueOf(uint64_t box);
  /// Moves every box that a root refers to, and spoils all the old ones.
  void collect();
  /// "function:line" for each frame.
  std::vector<std::string> backtrace();

  std::function<int64_t(int64_t)> onHost;
  /// For a `gc.call poll()`. Collects by default.
  std::function<void()> onPoll = [this] { collect(); };

 protected:
  Embedder();

 private:
  struct Thread : preset::Thread {
    Embedder* embedder = nullptr;
  };
  struct Box {
    uint64_t header;
    int64_t value;
  };

  std::vector<Box> heap_;
  size_t firstLive_ = 1;
  size_t nextFree_ = 1;
  Thread thread_;
  std::unique_ptr<GcModel> model_;
  std::unique_ptr<Engine> engine_;
  std::vector<SymbolHandle> symbols_;
};

}  // namespace weir::test
