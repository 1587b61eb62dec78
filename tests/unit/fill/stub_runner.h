#pragma once

#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "jit/engine.h"

namespace weir {

/// One way in which the stubs can be generated.
struct StubVariant {
  std::string name;
  backend::Cpu cpu;
  /// For a simulated processor: log2 of the bytes that `DC ZVA` clears, or 0 if it is prohibited.
  unsigned zvaBlockShift = 0;
  /// If set, fills run a compiled `fill_raw`, which may do without the stub.
  std::optional<CompileOptions> compiled{};

  friend std::ostream& operator<<(std::ostream& out, const StubVariant& variant) {
    return out << variant.name;
  }
};

/// Every variant that this host can run.
std::vector<StubVariant> runnableVariants();

/// An engine for code that calls no runtime entry.
std::unique_ptr<Engine> engineWithoutRuntime(const GcModel& model, backend::Cpu cpu);

/// Calls the stubs of one variant.
class StubRunner {
 public:
  explicit StubRunner(const StubVariant& variant);
  StubRunner(const StubRunner&) = delete;
  StubRunner& operator=(const StubRunner&) = delete;
  ~StubRunner();

  void fill(unsigned sizeShift, uint8_t* to, uint64_t value, size_t count);
  void copy(unsigned sizeShift, uint8_t* to, const uint8_t* from, size_t count);

  bool isSimulated() const { return simulated_ != nullptr; }
  /// For a simulated processor, how often `DC ZVA` has run.
  size_t zvaCount() const;

 private:
  struct Simulated;

  void call(const uint8_t* stub, uint8_t* to, uint64_t second, size_t count);

  std::unique_ptr<GcModel> model_;
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<CompiledModule> compiled_;  // A function for each size of element.
  std::unique_ptr<Simulated> simulated_;
};

}  // namespace weir
