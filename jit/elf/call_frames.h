#pragma once

#include "backend/code_tables.h"
#include "backend/elf_facts.h"
#include "jit/elf/bytes.h"

namespace weir::elf {

/// Writes an .eh_frame section, from which debuggers and profilers find each frame's caller.
class CallFrames {
 public:
  /// How a function's address is written.
  enum class Addresses : bool { Relative32, Absolute64 };

  /// `out` is empty.
  CallFrames(const backend::ElfFacts& facts, Addresses addresses, Bytes& out);

  /// Describes one function. Gives the offset of its address, which the caller fills in.
  size_t add(const backend::FrameDescription& frame, size_t codeSize);

 private:
  void addNumber(uint64_t value);
  void addOperation(uint8_t operation, std::initializer_list<uint64_t> operands);
  void closeEntry(size_t start);

  const backend::ElfFacts& facts_;
  Addresses addresses_;
  Bytes& out_;
};

}  // namespace weir::elf
