#include "backend/listing.h"

#include <iterator>
#include <map>

#include <fmt/format.h>
#include <llvm/ADT/StringMap.h>

#include "ir/name_table.h"
#include "ir/text/printer.h"

namespace weir::backend {
namespace {

class Listing {
 public:
  Listing(const Target& target, const Module& module, const Function& function,
          const ObjectCode& code)
      : target_(target), module_(module), function_(function), code_(code) {}

  std::string run() {
    for (const BlockStart& block : code_.blocks) {
      const std::string name = labelOf(function_, block.region);
      if (block.offset != 0 && !name.empty()) addLabel(block.offset, name);
    }
    for (const JumpTableSite& table : code_.jumpTables) {
      for (const uint32_t target : table.targets) addLabel(target, "L");
    }
    // The first pass finds the jump targets that have no name.
    forEachInstruction([](uint32_t, const DecodedInstruction&) {});
    std::string out = fmt::format("{}:\n", function_.name());
    forEachInstruction([&](uint32_t offset, const DecodedInstruction& instruction) {
      if (offset == code_.hotSize) out += "  ; cold code\n";
      if (const auto label = labels_.find(offset); label != labels_.end()) {
        fmt::format_to(std::back_inserter(out), "{}:\n", label->second);
      }
      fmt::format_to(std::back_inserter(out), "  {}", instruction.text);
      const TrapSite* site = returningTo(code_.tables.traps, offset + instruction.size);
      if (site != nullptr && site->faultsFrom <= offset) {
        fmt::format_to(std::back_inserter(out), "  ; null check, line {}", site->trap.line);
      }
      if (const JumpTableSite* table = returningTo(code_.jumpTables, offset + instruction.size)) {
        out += "  ; to";
        for (const uint32_t target : table->targets) out += ' ' + labels_[target];
      }
      out += '\n';
    });
    return out;
  }

 private:
  template <typename Visit>
  void forEachInstruction(Visit visit) {
    const auto nameTarget = [this](uint32_t end, uint32_t target) { return nameOf(end, target); };
    for (uint32_t offset = 0; offset < code_.instructionsSize;) {
      const DecodedInstruction instruction = target_.decode(code_.bytes, offset, nameTarget);
      visit(offset, instruction);
      offset += instruction.size;
    }
  }

  const std::string& addLabel(uint32_t offset, const std::string& name) {
    std::string& label = labels_[offset];
    if (label.empty()) {
      const uint32_t repeats = counts_[name]++;
      label = repeats == 0 ? fmt::format(".{}", name) : fmt::format(".{}${}", name, repeats);
    }
    return label;
  }

  std::string nameOf(uint32_t end, uint32_t target) {
    const Relocation* call = returningTo(code_.relocations, end);
    if (call == nullptr) return addLabel(target, "L");
    if (const TrapSite* site = returningTo(code_.tables.traps, end)) {
      return fmt::format("trap  ; {}, line {}", nameIn(kTrapNames, site->trap.kind),
                         site->trap.line);
    }
    if (call->symbol.kind == Symbol::Kind::Function) {
      return module_[static_cast<FunctionId>(call->symbol.index)].name();
    }
    if (call->symbol.kind == Symbol::Kind::Fill || call->symbol.kind == Symbol::Kind::Copy) {
      return stubName(call->symbol);
    }
    return fmt::format("gc.{}", module_.model().entries[call->symbol.index].name);
  }

  const Target& target_;
  const Module& module_;
  const Function& function_;
  const ObjectCode& code_;
  std::map<uint32_t, std::string> labels_;
  llvm::StringMap<uint32_t> counts_;
};

}  // namespace

std::string printListing(const Target& target, const Module& module, const Function& function,
                         const ObjectCode& code) {
  return Listing(target, module, function, code).run();
}

std::string printStubs(const Target& target, const Stubs& stubs) {
  std::map<uint32_t, std::string> labels;
  for (const Routine& routine : stubs.routines) labels[routine.offset] = routine.name;
  size_t unnamed = 0;
  const auto nameTarget = [&](uint32_t /*end*/, uint32_t offset) {
    std::string& label = labels[offset];
    if (label.empty()) label = fmt::format(".L{}", unnamed++);
    return label;
  };
  std::string out;
  // The first pass finds the jump targets.
  for (int pass = 0; pass < 2; ++pass) {
    out.clear();
    for (const Routine& routine : stubs.routines) {
      for (uint32_t offset = routine.offset; offset < routine.end;) {
        if (const auto label = labels.find(offset); label != labels.end()) {
          fmt::format_to(std::back_inserter(out), "{}:\n", label->second);
        }
        const DecodedInstruction instruction = target.decode(stubs.bytes, offset, nameTarget);
        fmt::format_to(std::back_inserter(out), "  {}\n", instruction.text);
        offset += instruction.size;
      }
    }
  }
  return out;
}

std::string stubName(Symbol symbol) {
  return fmt::format("{}{}", symbol.kind == Symbol::Kind::Fill ? "fill" : "copy",
                     8U << symbol.index);
}

}  // namespace weir::backend
