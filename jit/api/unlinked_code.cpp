#include "weir/unlinked_code.h"

#include "jit/api/engine_state.h"
#include "jit/relocatable_module.h"

namespace weir::jit {

struct UnlinkedState {
  std::shared_ptr<const GcModel> model;
  ModuleSummary summary;
  RelocatableModule code;
};

namespace {

static_assert(UnlinkedCode::kAlignment == RelocatableModule::kAlignment);

StackMap stackMapOf(const backend::CodeTables& tables, const backend::Site& site) {
  StackMap map{site.returnOffset, site.frameSize, site.line};
  for (const backend::RootLocation& location : site.roots.of(tables.roots)) {
    Root& root = map.roots.emplace_back();
    root.isNarrow = location.isNarrow;
    if (location.reg == backend::Register::None) {
      root.offset = location.offset;
    } else {
      root.reg = hardwareNumber(location.reg);
    }
  }
  return map;
}

Relocation relocationOf(const RelocatableModule& module, const backend::Relocation& relocation) {
  using Kind = backend::Symbol::Kind;
  Relocation result{.end = relocation.end, .name = module.nameOf(relocation.symbol)};
  if (relocation.kind == backend::Relocation::Kind::Address)
    result.kind = Relocation::Kind::Address;
  if (const Kind kind = relocation.symbol.kind; kind != Kind::Function) {
    result.origin =
        kind == Kind::Declared ? Relocation::Origin::Declared : Relocation::Origin::Supplied;
  }
  return result;
}

}  // namespace

size_t UnlinkedCode::size() const { return state_->code.linkedSize(); }

std::vector<UnlinkedFunction> UnlinkedCode::functions() const {
  std::vector<UnlinkedFunction> all;
  for (const ModuleSummary::Entry& entry : state_->summary.functions) {
    if (entry.isDropped) continue;
    const backend::ObjectCode& code = state_->code.functions[indexOf(entry.id)].code;
    UnlinkedFunction function{entry.name, code.bytes};
    for (const backend::Relocation& relocation : code.relocations) {
      function.relocations.push_back(relocationOf(state_->code, relocation));
    }
    for (const backend::Site& site : code.tables.sites) {
      if (site.hasStackMap()) function.stackMaps.push_back(stackMapOf(code.tables, site));
    }
    all.push_back(std::move(function));
  }
  return all;
}

absl::StatusOr<UnlinkedCode> Engine::compileUnlinked(const Module& module,
                                                     const CompileOptions& options) {
  const ModuleState& source = *Internals::stateOf(module);
  absl::StatusOr<Compilation> compilation = prepareFor(*state_, source, options);
  if (!compilation.ok()) return compilation.status();
  auto code = state_->engine->compileRelocatable(compilation->module, compilation->options);
  if (!code.ok()) return code.status();
  return Internals::wrap<UnlinkedCode>(std::make_shared<const UnlinkedState>(
      UnlinkedState{source.model, {source, *compilation}, *std::move(code)}));
}

absl::StatusOr<Code> Engine::link(const UnlinkedCode& code, std::span<uint8_t> buffer,
                                  uintptr_t address) {
  const UnlinkedState& unlinked = *Internals::stateOf(code);
  auto compiled = state_->engine->link(unlinked.code, buffer, address);
  if (!compiled.ok()) return compiled.status();
  return finishCode(state_, unlinked.summary, *std::move(compiled));
}

std::optional<StackMap> Engine::stackMapAt(uintptr_t returnAddress) const {
  const InstalledFunction* function = state_->engine->functionAt(returnAddress);
  if (function == nullptr) return std::nullopt;
  const backend::Site* site = function->siteReturningTo(returnAddress);
  if (site == nullptr || !site->hasStackMap()) return std::nullopt;
  return stackMapOf(function->tables, *site);
}

}  // namespace weir::jit
