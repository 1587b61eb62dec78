#include "jit/elf/object_file.h"

#include <cstddef>
#include <map>

#include <fmt/core.h>

#include "backend/listing.h"
#include "ir/text/name.h"
#include "jit/elf/call_frames.h"
#include "jit/elf/elf_file.h"
#include "jit/elf/stack_map_section.h"
#include "jit/generate_code.h"
#include "jit/targets.h"

namespace weir {
namespace {

using backend::ObjectCode;
using backend::Relocation;
using elf::SymbolIndex;
using Kind = backend::Symbol::Kind;

constexpr uint64_t kWritable = SHF_ALLOC | SHF_WRITE;

class ObjectWriter {
 public:
  ObjectWriter(const backend::Target& target, const Module& module, backend::Cpu cpu)
      : target_(target),
        module_(module),
        stubs_(target.emitStubs(module.model(), cpu)),
        file_(target.elf.machine),
        text_(file_.addSection({.name = ".text",
                                .flags = SHF_ALLOC | SHF_EXECINSTR,
                                .alignment = ObjectCode::kAlignment})),
        data_(file_.addSection({.name = ".data", .flags = kWritable})),
        roots_(file_.addSection({.name = "weir_global_roots", .flags = kWritable})),
        maps_(file_.addSection({.name = "weir_stack_maps", .alignment = alignof(uint32_t)})),
        unwinding_(file_.addSection({.name = ".eh_frame"})),
        frames_(target.elf, elf::CallFrames::Addresses::Relative32, unwinding_.bytes),
        textStart_(file_.addSymbol({.type = STT_SECTION, .section = text_.index})) {
    file_.addSection({.name = ".note.GNU-stack", .flags = 0, .alignment = 1});
  }

  std::string run(const std::vector<ObjectCode>& objects) {
    text_.bytes.append(stubs_.bytes);
    for (const auto* routines : {&stubs_.linkageRoutines, &stubs_.routines}) {
      for (const backend::Routine& routine : *routines) {
        describe("weir." + routine.name, STB_LOCAL, routine.offset, routine.end - routine.offset,
                 routine.frame);
      }
    }
    std::vector<std::pair<size_t, const ObjectCode*>> placed;
    for (const FunctionId id : module_.functionIds()) {
      if (!module_[id].isDropped)
        placed.emplace_back(addFunction(id, objects[indexOf(id)]), &objects[indexOf(id)]);
    }
    for (const auto& [start, code] : placed) {
      for (const Relocation& each : code->relocations)
        relocate(start, each, symbolFor(each.symbol));
    }
    for (const Relocation& each : stubs_.relocations) relocate(0, each, symbolFor(each.symbol));
    return file_.finish();
  }

 private:
  SymbolIndex describe(std::string_view name, uint8_t binding, size_t start, size_t size,
                       const backend::FrameDescription& frame) {
    unwinding_.relocate(frames_.add(frame, size), target_.elf.relative32, textStart_,
                        static_cast<int64_t>(start));
    return file_.addSymbol({name, binding, STT_FUNC, text_.index, start, size});
  }

  std::pair<size_t, SymbolIndex> addCode(std::string_view name, uint8_t binding,
                                         const ObjectCode& code) {
    const size_t start = text_.bytes.align(ObjectCode::kAlignment);
    text_.bytes.append(code.bytes);
    return {start, describe(name, binding, start, code.bytes.size(), code.tables.frame)};
  }

  // Only the C entry point has the function's own name, as the body needs the thread register.
  size_t addFunction(FunctionId id, const ObjectCode& code) {
    const Function& function = module_[id];
    const auto [start, body] = addCode(function.name() + ".body", STB_LOCAL, code);
    known_[{Kind::Function, indexOf(id)}] = body;
    maps_.relocate(elf::addStackMaps(code, maps_.bytes), target_.elf.relative32, body, 0);
    if (!function.isPrivate) {
      const ObjectCode entry = target_.emitEntryPoint(module_.model(), function.parameterTypes());
      relocate(addCode(function.name(), STB_GLOBAL, entry).first, entry.relocations.front(), body);
    }
    return start;
  }

  void relocate(size_t start, const Relocation& relocation, SymbolIndex symbol) {
    for (const auto& fixup :
         relocation.kind == Relocation::Kind::Call ? target_.elf.call : target_.elf.address) {
      text_.relocate(start + relocation.end - fixup.beforeEnd, fixup.type, symbol, fixup.addend);
    }
  }

  SymbolIndex undefined(const std::string& name, uint8_t binding = STB_GLOBAL) {
    const auto [entry, isNew] = undefined_.try_emplace(name);
    if (isNew) entry->second = file_.addSymbol({name, binding});
    return entry->second;
  }

  SymbolIndex symbolFor(backend::Symbol symbol) {
    if (const auto found = known_.find(symbol); found != known_.end()) return found->second;
    const SymbolIndex made = define(symbol);
    return known_[symbol] = made;
  }

  SymbolIndex define(backend::Symbol symbol) {
    const std::string name = backend::symbolName(module_, symbol);
    switch (symbol.kind) {
      case Kind::Declared: return declare(module_[static_cast<SymbolId>(symbol.index)]);
      case Kind::Remainder: return undefined(name);
      case Kind::Entry:
        return undefined("weir_gc_" + name, callsEntry(symbol.index) ? STB_GLOBAL : STB_WEAK);
      case Kind::Context: return file_.addSymbol({.name = name, .section = maps_.index});
      case Kind::Dispatcher: {
        const size_t start = text_.bytes.align(sizeof(uint32_t));
        text_.bytes.add(target_.elf.illegalInstruction);
        return file_.addSymbol(
            {"weir_object_trap", STB_WEAK, STT_FUNC, text_.index, start, sizeof(uint32_t)});
      }
      default:
        return file_.addSymbol(
            {"weir." + name, STB_LOCAL, STT_NOTYPE, text_.index, stubs_.offsetOf(symbol)});
    }
  }

  /// Every entry has a stub, but a program need only define those that the code calls.
  bool callsEntry(uint32_t index) const {
    return known_.contains({Kind::Runtime, index}) ||
           known_.contains({Kind::RuntimeWithFloats, index});
  }

  SymbolIndex declare(const Symbol& symbol) {
    if (symbol.kind == Symbol::Kind::Function)
      return symbol.isLeaf ? undefined(symbol.name) : addExternStub(symbol);
    elf::Section& section = symbol.type == Type::Ref ? roots_ : data_;
    const size_t start = section.bytes.size();
    section.bytes.add(uint64_t{0});
    return file_.addSymbol(
        {symbol.name, STB_WEAK, STT_OBJECT, section.index, start, sizeof(uint64_t)});
  }

  // As in an engine, but with a cell that the linker binds.
  SymbolIndex addExternStub(const Symbol& symbol) {
    using backend::SymbolCell;
    backend::ArgumentPlaces places(target_.convention);
    for (const Type type : symbol.parameterTypes) places.next(type);
    const size_t cell = data_.bytes.size();
    data_.bytes.add(SymbolCell{.stackWords = places.stackSlots()});
    data_.relocate(cell + offsetof(SymbolCell, entry), target_.elf.absolute64, textStart_,
                   stubs_.offsetOf(backend::Symbol::of(backend::Stub::CallBoundHost)));
    data_.relocate(cell + offsetof(SymbolCell, hostFunction), target_.elf.absolute64,
                   undefined(symbol.name), 0);
    const auto [start, stub] = addCode(symbol.name + ".stub", STB_LOCAL, stubs_.externStub);
    relocate(start, stubs_.externStub.relocations.front(),
             file_.addSymbol({symbol.name + ".cell", STB_LOCAL, STT_OBJECT, data_.index, cell,
                              sizeof(SymbolCell)}));
    return stub;
  }

  const backend::Target& target_;
  const Module& module_;
  backend::Stubs stubs_;
  elf::File file_;
  elf::Section& text_;
  elf::Section& data_;
  elf::Section& roots_;
  elf::Section& maps_;
  elf::Section& unwinding_;
  elf::CallFrames frames_;
  SymbolIndex textStart_;
  std::map<backend::Symbol, SymbolIndex> known_;
  std::map<std::string, SymbolIndex> undefined_;
};

// A definition of a name that the object itself uses would take the place of what is meant.
absl::Status checkName(std::string_view name, bool isExported) {
  const bool isReserved = name == "fmod" || name == "fmodf" || name == "weir_object_trap" ||
                          name.starts_with("weir_gc_");
  if (!name.empty() && name.find('\0') == std::string_view::npos && !(isExported && isReserved))
    return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format(
      "an object file cannot {} @{}", isReserved ? "define the reserved name" : "hold the name",
      text::spelling(name, text::NamePlace::AfterSigil)));
}

}  // namespace

absl::StatusOr<std::string> compileToObject(Module& module, const CompileOptions& options,
                                            backend::Cpu cpu) {
  const auto target = targetFor(cpu.architecture());
  if (!target.ok()) return target.status();
  absl::Status status;
  for (const Function& function : module.functions())
    status.Update(checkName(function.name(), !function.isPrivate));
  for (const Symbol& symbol : module.symbols())
    status.Update(checkName(symbol.name, symbol.kind != Symbol::Kind::Function));
  if (!status.ok()) return status;
  const auto objects = generateCode(module, **target, cpu, options);
  if (!objects.ok()) return objects.status();
  return ObjectWriter(**target, module, cpu).run(*objects);
}

}  // namespace weir
