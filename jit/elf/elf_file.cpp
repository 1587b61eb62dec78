#include "jit/elf/elf_file.h"

#include <algorithm>

namespace weir::elf {

Section& File::addSection(Section section) {
  section.index = static_cast<uint16_t>(sections_.size() + 1);
  return sections_.emplace_back(std::move(section));
}

SymbolIndex File::addSymbol(const SymbolSpec& symbol) {
  symbols_.push_back({.st_name = names_.addString(symbol.name),
                      .st_info = static_cast<uint8_t>(ELF64_ST_INFO(symbol.binding, symbol.type)),
                      .st_shndx = symbol.section,
                      .st_value = symbol.offset,
                      .st_size = symbol.size});
  return static_cast<SymbolIndex>(symbols_.size() - 1);
}

std::string File::finish() {
  // The format wants the local symbols first.
  Bytes table;
  std::vector<uint32_t> placeOf(symbols_.size());
  uint32_t placed = 0;
  const auto placeSymbols = [&](bool locals) {
    for (size_t i = 0; i < symbols_.size(); ++i) {
      if ((ELF64_ST_BIND(symbols_[i].st_info) == STB_LOCAL) != locals) continue;
      placeOf[i] = placed++;
      table.add(symbols_[i]);
    }
    return placed;
  };
  const uint32_t localCount = placeSymbols(true);
  placeSymbols(false);

  Bytes file;
  file.add(Elf64_Ehdr{});
  std::vector<Elf64_Shdr> headers(1);
  const auto write = [&](std::string_view name, Elf64_Shdr header, const Bytes& bytes) {
    header.sh_name = names_.addString(name);
    header.sh_offset = file.align(header.sh_addralign);
    header.sh_size += bytes.size();
    file.append(bytes.text());
    headers.push_back(header);
    return static_cast<uint16_t>(headers.size() - 1);
  };
  for (const Section& section : sections_) {
    write(section.name,
          {.sh_type = section.type,
           .sh_flags = section.flags,
           .sh_addr = section.address,
           .sh_size = section.zeroSize,
           .sh_addralign = section.alignment},
          section.bytes);
  }
  const uint16_t tableIndex = write(".symtab",
                                    {.sh_type = SHT_SYMTAB,
                                     .sh_info = localCount,
                                     .sh_addralign = 8,
                                     .sh_entsize = sizeof(Elf64_Sym)},
                                    table);
  for (const Section& section : sections_) {
    if (section.relocations.empty()) continue;
    Bytes entries;
    for (Elf64_Rela entry : section.relocations) {
      entry.r_info =
          ELF64_R_INFO(uint64_t{placeOf[ELF64_R_SYM(entry.r_info)]}, ELF64_R_TYPE(entry.r_info));
      entries.add(entry);
    }
    write(".rela" + section.name,
          {.sh_type = SHT_RELA,
           .sh_flags = SHF_INFO_LINK,
           .sh_link = tableIndex,
           .sh_info = section.index,
           .sh_addralign = 8,
           .sh_entsize = sizeof(Elf64_Rela)},
          entries);
  }
  const uint16_t namesIndex = write(".strtab", {.sh_type = SHT_STRTAB, .sh_addralign = 1}, names_);
  headers[tableIndex].sh_link = namesIndex;

  const Elf64_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_REL,
      .e_machine = machine_,
      .e_version = EV_CURRENT,
      .e_shoff = file.align(8),
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = static_cast<uint16_t>(headers.size()),
      .e_shstrndx = namesIndex};
  file.set(0, header);
  for (const Elf64_Shdr& each : headers) file.add(each);
  return file.take();
}

}  // namespace weir::elf
