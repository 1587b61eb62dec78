#pragma once

#include <memory>
#include <vector>

#include "backend/stubs.h"
#include "bench/fill/workload.h"
#include "jit/engine.h"

namespace weir::bench {

/// Memory laid out as an array of the preset models, with its elements on a page boundary.
class Array {
 public:
  explicit Array(size_t bytes);

  uint8_t* elements() const { return elements_; }
  uint64_t reference() const;
  void setLength(size_t length);

 private:
  std::vector<uint8_t> memory_;
  uint8_t* elements_;
};

/// Calls `fill` on the buffer, through a pointer as for any library function.
Contender calling(backend::FillFunction fill, const Array& buffer);

/// The stubs for one processor, and loops of `fill` instructions that are compiled for it.
class WeirFills {
 public:
  explicit WeirFills(backend::Cpu cpu);

  const uint8_t* stub(unsigned sizeShift) const { return engine_->fillStub(sizeShift); }
  Contender callingStubs(const Array& buffer) const;
  /// With all that a program pays for: the checks, and the polls of the loop and of long fills.
  Contender compiled(Array& buffer) const;

 private:
  std::unique_ptr<GcModel> model_;
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<CompiledModule> loops_;
};

}  // namespace weir::bench
