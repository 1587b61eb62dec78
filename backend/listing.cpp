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
      if (const std::string note = noteAt(offset + instruction.size); !note.empty()) {
        fmt::format_to(std::back_inserter(out), "  ; {}", note);
      }
      if (const auto table = std::ranges::find(code_.jumpTables, offset + instruction.size,
                                               &JumpTableSite::returnOffset);
          table != code_.jumpTables.end()) {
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

  const Relocation* relocationAt(uint32_t end, Relocation::Kind kind) const {
    const auto found = std::ranges::lower_bound(code_.relocations, end, {}, &Relocation::end);
    const bool isThere = found != code_.relocations.end() && found->end == end;
    return isThere && found->kind == kind ? &*found : nullptr;
  }

  std::string nameOf(uint32_t end, uint32_t target) {
    constexpr uint32_t kLoadAfterPage = 4;  // On AArch64.
    const Relocation* use = relocationAt(end, Relocation::Kind::Call);
    if (use == nullptr) use = relocationAt(end + kLoadAfterPage, Relocation::Kind::Address);
    if (use == nullptr) return addLabel(target, "L");
    Symbol symbol = use->symbol;
    if (symbol.kind == Symbol::Kind::RuntimeWithFloats) symbol.kind = Symbol::Kind::Runtime;
    return symbolName(module_, symbol);
  }

  std::string noteAt(uint32_t end) const {
    if (const Relocation* address = relocationAt(end, Relocation::Kind::Address)) {
      return fmt::format("address of {}", symbolName(module_, address->symbol));
    }
    const Site* site = code_.tables.siteReturningTo(end);
    if (site == nullptr) return {};
    switch (site->kind) {
      case Site::Kind::Fault: return fmt::format("null check, line {}", site->line);
      case Site::Kind::Trap:
        return fmt::format("{}, line {}", nameIn(kTrapNames, site->trap), site->line);
      case Site::Kind::Exit:
        return fmt::format("{}, line {}", code_.tables.exits[site->detail].frames[0].id,
                           site->line);
      case Site::Kind::CatchingCall: return "catches";
      default: return {};
    }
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

std::string symbolName(const Module& module, Symbol symbol) {
  using Kind = Symbol::Kind;
  const auto entry = [&] { return module.model().entries[symbol.index].name; };
  switch (symbol.kind) {
    case Kind::Function: return module[static_cast<FunctionId>(symbol.index)].name();
    case Kind::Declared: return module[static_cast<SymbolId>(symbol.index)].name;
    case Kind::Runtime: return fmt::format("gc.{}", entry());
    case Kind::RuntimeWithFloats: return fmt::format("gc.{}.floats", entry());
    case Kind::Fill:
    case Kind::Copy: return stubName(symbol);
    case Kind::Stub: return std::string(kStubNames[symbol.index]);
    case Kind::Remainder: return symbol.index == 0 ? "fmodf" : "fmod";
    case Kind::Entry: return entry();
    case Kind::Dispatcher: return "weir_dispatch";
    case Kind::Context: break;
  }
  return "weir_context";
}

}  // namespace weir::backend
