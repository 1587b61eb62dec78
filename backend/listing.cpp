#include "backend/listing.h"

#include <iterator>
#include <map>

#include <fmt/format.h>
#include <llvm/ADT/StringMap.h>

#include "ir/name_table.h"
#include "ir/text/name.h"

namespace weir::backend {
namespace {

constexpr std::string_view kFastPath = "fast path";

class Listing {
 public:
  Listing(const Target& target, const Module& module, const Function& function,
          const ObjectCode& code)
      : target_(target), module_(module), function_(function), code_(code) {}

  std::string run(std::vector<TextOrigin>* origins) {
    for (const BlockStart& block : code_.blocks) {
      if (block.region == RegionId::None) continue;
      const std::string name = labelOf(function_, block.region);
      if (block.offset != 0 && !name.empty()) addLabel(block.offset, name);
    }
    for (const JumpTableSite& table : code_.jumpTables) {
      for (const uint32_t target : table.targets) addLabel(target, "L");
    }
    // The first pass finds the jump targets that have no name.
    forEachInstruction([](uint32_t, const DecodedInstruction&) {});
    std::string out = fmt::format("{}:  ; fast path\n",
                                  text::spelling(function_.name(), text::NamePlace::AfterSigil));
    std::string_view shownPath = kFastPath;
    uint32_t shownLine = 0;
    forEachInstruction([&](uint32_t offset, const DecodedInstruction& instruction) {
      const RegionId region = inForceAt(code_.blocks, offset).region;
      const Site* site = code_.tables.siteReturningTo(offset + instruction.size);
      uint32_t line = region == RegionId::None ? 0 : inForceAt(code_.lines, offset).line;
      if (site != nullptr) line = site->line;
      const auto startRow = [&](uint32_t from) {
        if (origins != nullptr) origins->push_back({out.size(), from, function_[region].version});
      };
      startRow(0);
      if (offset == code_.hotSize) out += "  ; cold code\n";
      if (const auto label = labels_.find(offset); label != labels_.end()) {
        const std::string_view path = pathOf(region, offset);
        out += fmt::format("{}:{}{}\n", label->second, path == shownPath ? "" : "  ; ",
                           path == shownPath ? "" : path);
        shownPath = path;
      }
      startRow(line);
      const bool showsLine = line != 0 && std::exchange(shownLine, line) != line;
      const std::vector<std::string> notes =
          notesAt(offset + instruction.size, site, showsLine ? line : 0);
      fmt::format_to(std::back_inserter(out), "  {}{}{}\n", instruction.text,
                     notes.empty() ? "" : "  ; ", fmt::join(notes, ", "));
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
    return printedName(symbol);
  }

  /// The last entry that starts at or before `offset`, or an empty one.
  template <typename Entry>
  static Entry inForceAt(const std::vector<Entry>& entries, uint32_t offset) {
    const auto after = std::ranges::upper_bound(entries, offset, {}, &Entry::offset);
    return after == entries.begin() ? Entry{} : *std::prev(after);
  }

  std::string_view pathOf(RegionId region, uint32_t offset) const {
    for (const NodeId id : function_.chain(region)) {
      if (function_[id].op == Op::GcCall) return "slow path";
    }
    const bool isInBarrier =
        function_.nameOf(function_[region].name).find(".mid") != std::string_view::npos;
    if (isCollecting(function_[region].version) || (isInBarrier && offset >= code_.hotSize))
      return "mid path";
    return offset < code_.hotSize ? kFastPath : "cold path";
  }

  /// For the instruction that ends there. A `line` of 0 need not be shown.
  std::vector<std::string> notesAt(uint32_t end, const Site* site, uint32_t line) {
    std::vector<std::string> notes;
    if (const Relocation* address = relocationAt(end, Relocation::Kind::Address)) {
      notes.push_back("address of " + printedName(address->symbol));
    }
    if (const auto table =
            std::ranges::lower_bound(code_.jumpTables, end, {}, &JumpTableSite::returnOffset);
        table != code_.jumpTables.end() && table->returnOffset == end) {
      std::string& targets = notes.emplace_back("to");
      for (const uint32_t target : table->targets) targets += ' ' + labels_[target];
    }
    if (const std::string role = site != nullptr ? roleOf(*site) : ""; !role.empty()) {
      notes.push_back(role);
      line = site->line;
    }
    if (line != 0) notes.push_back(fmt::format("line {}", line));
    if (site != nullptr && site->hasStackMap()) notes.push_back(stackMapOf(*site));
    return notes;
  }

  std::string roleOf(const Site& site) const {
    switch (site.kind) {
      case Site::Kind::Fault: return "null check";
      case Site::Kind::Trap: return std::string(nameIn(kTrapNames, site.trap));
      case Site::Kind::Exit: return fmt::to_string(code_.tables.exits[site.detail].frames[0].id);
      case Site::Kind::CatchingCall: return "catches";
      default: return {};
    }
  }

  std::string stackMapOf(const Site& site) const {
    std::string text = site.roots.size() == 0 ? "map: empty" : "map:";
    for (const RootLocation& root : site.roots.of(code_.tables.roots)) {
      text += ' ' + (root.reg == Register::None ? fmt::format("[base{:+}]", root.offset)
                                                : target_.nameOf(root.reg));
      if (root.isNarrow) text += "/narrow";
    }
    return text;
  }

  std::string printedName(Symbol symbol) const {
    return text::spelling(symbolName(module_, symbol), text::NamePlace::AfterSigil);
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
                         const ObjectCode& code, std::vector<TextOrigin>* origins) {
  return Listing(target, module, function, code).run(origins);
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
