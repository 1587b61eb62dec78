#include "jit/symbol_table.h"

#include <algorithm>
#include <atomic>

#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>

#include "jit/engine_core.h"

namespace weir {
namespace {

using backend::Stub;
using backend::SymbolCell;

constexpr size_t kSlotsInBatch = 64;
constexpr size_t kStubSize = 16;

std::string signatureOf(const std::vector<Type>& parameters, Type result) {
  std::vector<std::string_view> names(parameters.size());
  std::ranges::transform(parameters, names.begin(), typeName);
  std::string text = fmt::format("({})", fmt::join(names, ", "));
  return result == Type::Void ? text : fmt::format("{} -> {}", text, typeName(result));
}

std::string describe(const Symbol& symbol) {
  if (symbol.kind != Symbol::Kind::Function) {
    return fmt::format("a global of type {}", typeName(symbol.type));
  }
  return fmt::format("{} extern {}", symbol.isLeaf ? "a leaf" : "an",
                     signatureOf(symbol.parameterTypes, symbol.type));
}

// One module may set a global that is a constant to another.
bool agree(const Symbol& a, const Symbol& b) {
  return (a.kind == Symbol::Kind::Function) == (b.kind == Symbol::Kind::Function) &&
         a.type == b.type && a.parameterTypes == b.parameterTypes && a.isLeaf == b.isLeaf;
}

/// One of the two is set, or neither.
struct Binding {
  const void* host = nullptr;
  const InstalledFunction* compiled = nullptr;
  const CompiledModule* module = nullptr;  // Of `compiled`.

  bool isSet() const { return host != nullptr || compiled != nullptr; }
};

absl::Status checkFit(const Symbol& symbol, const Binding& binding) {
  const auto mismatch = [&](std::string_view what) {
    return absl::InvalidArgumentError(
        fmt::format("@{} is {}, and cannot be bound to {}", symbol.name, describe(symbol), what));
  };
  if (binding.isSet() && symbol.kind != Symbol::Kind::Function) return mismatch("a function");
  if (binding.compiled == nullptr) return absl::OkStatus();
  const InstalledFunction& function = *binding.compiled;
  if (function.parameterTypes != symbol.parameterTypes || function.resultType != symbol.type) {
    return mismatch(fmt::format("@{}{}", function.name,
                                signatureOf(function.parameterTypes, function.resultType)));
  }
  if (symbol.isLeaf && std::ranges::any_of(function.tables.sites, &backend::Site::hasStackMap)) {
    return mismatch(fmt::format("@{}, which may reach a safepoint", function.name));
  }
  return absl::OkStatus();
}

}  // namespace

class SymbolTable::Entry final : public SharedSymbol, public std::enable_shared_from_this<Entry> {
 public:
  /// Under the lock.
  Entry(SymbolTable& table, std::string_view name, Slot slot)
      : table_(table), name_(name), slot_(slot) {
    *slot.cell = {.owner = static_cast<SharedSymbol*>(this)};
    rebind({});
  }

  ~Entry() override {
    const std::scoped_lock lock(table_.mutex_);
    rebind({});
    table_.roots_.erase(storage());
    table_.freeSlots_.push_back(slot_);
    // Another thread may have asked for the name since the last handle went.
    if (table_.byName_.lookup(name_) == this) table_.byName_.erase(name_);
  }

  const std::string& name() const override { return name_; }
  const void* stub() const override { return slot_.stub; }
  uint64_t* storage() const override { return &slot_.cell->value; }

  std::optional<Symbol> declaration() const override {
    const std::scoped_lock lock(table_.mutex_);
    return declaration_;
  }

  bool isBound() const override {
    const std::scoped_lock lock(table_.mutex_);
    return binding_.isSet();
  }

  absl::Status bind(const void* function) override {
    if (function == nullptr) {
      return absl::InvalidArgumentError(fmt::format("@{} cannot be bound to null", name_));
    }
    return checkAndBind({.host = function});
  }

  absl::Status bind(const CompiledModule& module, FunctionId function) override {
    if (!module.belongsTo(table_.engine_)) {
      return absl::InvalidArgumentError(
          fmt::format("@{} cannot be bound to another engine's code", name_));
    }
    if (module.code(function).empty()) {
      return absl::InvalidArgumentError(fmt::format("@{} cannot be bound to @{}, which has no code",
                                                    name_, module.installed(function).name));
    }
    CodeMemory::synchronizeRunningThreads();
    return checkAndBind({.compiled = &module.installed(function), .module = &module});
  }

  void unbind() override {
    const std::scoped_lock lock(table_.mutex_);
    rebind({});
  }

  // These are called under the lock.

  absl::Status checkDeclaration(const Symbol& symbol) const {
    if (declaration_) {
      if (agree(symbol, *declaration_)) return absl::OkStatus();
      return absl::InvalidArgumentError(fmt::format("@{} is declared as {}, but is already {}",
                                                    name_, describe(symbol),
                                                    describe(*declaration_)));
    }
    return checkFit(symbol, binding_);
  }

  void declare(const Symbol& symbol) {
    if (declaration_) return;
    declaration_ = symbol;
    if (symbol.kind != Symbol::Kind::Function && symbol.type == Type::Ref) {
      table_.roots_.insert(storage());
    }
    backend::ArgumentPlaces places(table_.engine_.target.convention);
    for (const Type type : symbol.parameterTypes) places.next(type);
    slot_.cell->stackWords = places.stackSlots();
    rebind(binding_);
  }

  /// A caller that has read the old entry may still read `hostFunction`, so that
  /// only ever changes to another C function.
  void rebind(Binding binding) {
    if (binding_.module != nullptr) table_.boundToCode_.erase({binding_.module, this});
    if (binding.module != nullptr) table_.boundToCode_.insert({binding.module, this});
    const bool movesCalls = binding.compiled != binding_.compiled && !calls_.empty();
    binding_ = binding;

    uintptr_t entry = table_.engine_.addressOf(Stub::Unbound);
    if (binding.compiled != nullptr) entry = binding.compiled->address();
    if (binding.host != nullptr && declaration_) {
      const auto host = reinterpret_cast<uintptr_t>(binding.host);
      std::atomic_ref(slot_.cell->hostFunction).store(host, std::memory_order_relaxed);
      entry = declaration_->isLeaf ? host : table_.engine_.addressOf(Stub::CallBoundHost);
    }
    std::atomic_ref(slot_.cell->entry).store(entry, std::memory_order_release);
    if (!movesCalls) return;
    for (const uint8_t* end : calls_) retarget(end);
    CodeMemory::synchronizeRunningThreads();
  }

  void addCall(const uint8_t* end) {
    calls_.insert(end);
    if (binding_.compiled != nullptr) retarget(end);
  }
  void removeCall(const uint8_t* end) { calls_.erase(end); }

 private:
  void retarget(const uint8_t* end) const {
    const EngineCore& engine = table_.engine_;
    if (binding_.compiled == nullptr || !engine.retargetCall(end, binding_.compiled->address())) {
      engine.retargetCall(end, reinterpret_cast<uintptr_t>(slot_.stub));
    }
  }

  absl::Status checkAndBind(const Binding& binding) {
    const std::scoped_lock lock(table_.mutex_);
    if (declaration_) {
      if (absl::Status status = checkFit(*declaration_, binding); !status.ok()) return status;
    }
    rebind(binding);
    return absl::OkStatus();
  }

  SymbolTable& table_;
  std::string name_;
  Slot slot_;
  std::optional<Symbol> declaration_;
  Binding binding_;
  llvm::DenseSet<const uint8_t*> calls_;
};

absl::Status SymbolTable::addSlots() {
  CodeMemory& memory = *engine_.memory;
  if ((slotCount_ + kSlotsInBatch) * sizeof(SymbolCell) > memory.data().size()) {
    return absl::ResourceExhaustedError(
        fmt::format("the engine has no room for more than {} symbols", slotCount_));
  }
  const auto code = memory.allocate(kSlotsInBatch * kStubSize);
  if (!code.ok()) return code.status();
  const backend::ObjectCode& pattern = engine_.stubs.externStub;
  assert(pattern.bytes.size() <= kStubSize);
  for (size_t offset = 0; offset < code->size(); offset += kStubSize) {
    const Slot slot{code->data() + offset,
                    reinterpret_cast<SymbolCell*>(memory.data().data()) + slotCount_++};
    uint8_t* stub = memory.writable(*code).data() + offset;
    std::ranges::copy(pattern.bytes, stub);
    const uint32_t end = pattern.relocations.front().end;
    engine_.target.patch(backend::Patch::Address, stub + end,
                         reinterpret_cast<uintptr_t>(slot.stub + end),
                         reinterpret_cast<uintptr_t>(slot.cell));
    freeSlots_.push_back(slot);
  }
  memory.publish(*code);
  engine_.observers.announcePermanent({*code, {{{"extern_stubs"}, *code}}});
  return absl::OkStatus();
}

absl::StatusOr<SymbolHandle> SymbolTable::find(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  if (Entry* known = byName_.lookup(name)) {
    if (SymbolHandle handle = known->weak_from_this().lock()) return handle;
  }
  if (freeSlots_.empty()) {
    if (absl::Status status = addSlots(); !status.ok()) return status;
  }
  auto entry = std::make_shared<Entry>(*this, name, freeSlots_.back());
  freeSlots_.pop_back();
  byName_[name] = entry.get();
  return SymbolHandle(std::move(entry));
}

absl::StatusOr<std::vector<SymbolHandle>> SymbolTable::declare(std::span<const Symbol> symbols) {
  std::vector<SymbolHandle> handles;  // Outlives the lock, which freeing a symbol takes.
  if (symbols.empty()) return handles;
  handles.reserve(symbols.size());
  for (const Symbol& symbol : symbols) {
    absl::StatusOr<SymbolHandle> handle = find(symbol.name);
    if (!handle.ok()) return handle.status();
    handles.push_back(*std::move(handle));
  }
  const auto entry = [&](size_t i) -> Entry& { return static_cast<Entry&>(*handles[i]); };
  const std::scoped_lock lock(mutex_);
  for (size_t i = 0; i < symbols.size(); ++i) {
    if (absl::Status status = entry(i).checkDeclaration(symbols[i]); !status.ok()) return status;
  }
  for (size_t i = 0; i < symbols.size(); ++i) entry(i).declare(symbols[i]);
  return handles;
}

void SymbolTable::addCalls(std::span<const Call> calls) {
  if (calls.empty()) return;
  const std::scoped_lock lock(mutex_);
  for (const auto& [callee, end] : calls) static_cast<Entry*>(callee)->addCall(end);
}

void SymbolTable::removeCalls(std::span<const Call> calls) {
  if (calls.empty()) return;
  const std::scoped_lock lock(mutex_);
  for (const auto& [callee, end] : calls) static_cast<Entry*>(callee)->removeCall(end);
}

void SymbolTable::unbindAllFrom(const CompiledModule& module) {
  const std::scoped_lock lock(mutex_);
  auto next = boundToCode_.lower_bound({&module, nullptr});
  while (next != boundToCode_.end() && next->first == &module) (next++)->second->rebind({});
}

void SymbolTable::visitGlobals(const RootVisitor& visitor) {
  const std::scoped_lock lock(mutex_);
  for (uint64_t* root : roots_) {
    if (*root != 0) *root = visitor(*root);
  }
}

}  // namespace weir
