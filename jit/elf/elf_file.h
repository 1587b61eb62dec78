#pragma once

#include <deque>
#include <elf.h>
#include <string>
#include <vector>

#include "jit/elf/bytes.h"

namespace weir::elf {

enum class SymbolIndex : uint32_t {};

struct Section {
  std::string name;
  uint32_t type = SHT_PROGBITS;
  uint64_t flags = SHF_ALLOC;
  uint64_t alignment = 8;
  uint64_t address = 0;
  uint64_t zeroSize = 0;  // For SHT_NOBITS, in place of the bytes.
  Bytes bytes{};
  std::vector<Elf64_Rela> relocations{};
  uint16_t index = SHN_UNDEF;

  void relocate(size_t offset, uint32_t kind, SymbolIndex symbol, int64_t addend) {
    relocations.push_back({offset, ELF64_R_INFO(static_cast<uint64_t>(symbol), kind), addend});
  }
};

struct SymbolSpec {
  std::string_view name;
  uint8_t binding = STB_LOCAL;
  uint8_t type = STT_NOTYPE;
  uint16_t section = SHN_UNDEF;
  uint64_t offset = 0;
  uint64_t size = 0;
};

/// Writes a relocatable ELF object.
class File {
 public:
  explicit File(uint16_t machine) : machine_(machine) { names_.addString({}); }

  /// The reference lasts as long as the file.
  Section& addSection(Section section);
  SymbolIndex addSymbol(const SymbolSpec& symbol);
  std::string finish();

 private:
  uint16_t machine_;
  std::deque<Section> sections_;
  std::vector<Elf64_Sym> symbols_{1};
  Bytes names_;  // Of symbols and sections alike.
};

}  // namespace weir::elf
