#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include <aarch64/simulator-aarch64.h>

namespace weir::backend {
class SimulatedCode;
}

namespace weir::backend::aarch64 {

/// VIXL's simulator wants its decoder to exist before it does.
struct OwnedDecoder {
  vixl::aarch64::Decoder decoder;
};

/// One simulated processor, with a stack of its own, in the address space of this process.
///
/// It adds to VIXL what shared memory and a real runtime need: atomics that are the host's, calls
/// to host functions, and `DC ZVA`.
class SimulatedCore final : private OwnedDecoder, public vixl::aarch64::Simulator {
 public:
  static constexpr size_t kStackSize = size_t{8} << 20;

  /// A call that leaves `code` goes to a C function of the host.
  explicit SimulatedCore(std::span<const uint8_t> code);

  /// Runs a function until it returns. Arguments and results are in the registers. Without
  /// `running` there are no implicit null checks, and no code besides the constructor's.
  void call(const uint8_t* function, const SimulatedCode* running = nullptr);
  uintptr_t stackTop() const;

  /// Log2 of the bytes that `DC ZVA` clears, and whether the processor forbids it.
  unsigned zvaBlockShift = 6;
  bool isZvaProhibited = false;
  uint64_t executed = 0;  // Instructions.
  /// If set, sees the address of each instruction before it runs.
  std::function<void(const uint8_t*)> trace;
  /// If set, runs before and after each host function.
  std::function<void()> aroundHostCall;

 private:
  using Instruction = vixl::aarch64::Instruction;

  /// What the last load-exclusive saw.
  struct Reservation {
    uint64_t address;
    uint64_t value;
  };

  void VisitUnconditionalBranchToRegister(const Instruction* instruction) override;
  void VisitLoadStoreExclusive(const Instruction* instruction) override;
  void VisitAtomicMemory(const Instruction* instruction) override;
  void VisitSystem(const Instruction* instruction) override;

  bool isAboutToAccessNull() const;
  void callHost(uintptr_t function, uintptr_t returnAddress);
  template <typename Word>
  void runAtomic(const Instruction* instruction);

  std::span<const uint8_t> code_;
  const SimulatedCode* running_ = nullptr;
  std::unique_ptr<uint8_t[]> stack_;  // NOLINT(*-avoid-c-arrays): its pages stay untouched.
  std::optional<Reservation> reservation_;
};

}  // namespace weir::backend::aarch64
