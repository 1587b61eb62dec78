#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jit/engine.h"

namespace weir::test {

struct Way {
  enum class Form : uint8_t { Source, Expanded, Native };  // The first two are interpreted.
  Form form;
  BarrierMode barriers = BarrierMode::Coalesced;
  backend::Architecture architecture = backend::kHostArchitecture;

  std::string describe() const;
};

/// The first interprets the source. The others run the pipeline, with every checker on.
std::vector<Way> everyWay();

/// A thread and a heap that is never collected, under a model that knows nothing of the presets.
/// The model's text may use `$base`, and the thread's fields `$top`, `$limit` and `$cursor`.
class Machine {
 public:
  explicit Machine(const std::string& modelText);

  const GcModel& model() const { return *model_; }
  void setState(StateMask state);
  /// Starts on an empty heap and an empty log, and runs `@main`.
  Outcome run(const std::string& source, const Way& way);

  /// What lies below `$cursor`, as addresses.
  std::vector<uint64_t> log() const;
  /// Each object that the last run allocated, with the number of slots that refer to it.
  std::map<uint64_t, int32_t> referenceCounts() const;
  uint64_t referenceAt(uint64_t address) const;

 private:
  template <typename T>
  T& field(int64_t offset) const {
    return *reinterpret_cast<T*>(thread_ + offset);
  }

  std::vector<uint64_t> memory_;  // The thread, then the log, then the heap.
  char* thread_;
  ModelConstants constants_;
  std::unique_ptr<GcModel> model_;
  std::optional<Module> module_;
  uint64_t heap_ = 0;
};

}  // namespace weir::test
