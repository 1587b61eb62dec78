// What the externs of a module that runs by itself are bound to: the C and maths libraries, and a
// few functions of any signature that let a module try out the ways of calling C.
#include <bit>
#include <dlfcn.h>
#include <gnu/lib-names.h>

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "ir/graph/evaluate.h"
#include "runtime/execution/host.h"
#include "runtime/execution/program.h"

namespace weir::runtime {
namespace {

constexpr std::string_view kCallbackPrefix = "weir_callback_";
constexpr std::string_view kChecksumPrefix = "weir_checksum";
constexpr std::string_view kLatePrefix = "weir_late_";
constexpr std::string_view kAddressPrefix = "weir_address_of_";

/// A search from the maths library goes on in the C library. The process has both open anyway.
const void* findInLibraries(const std::string& name) {
  void* library = dlopen(LIBM_SO, RTLD_LAZY | RTLD_NODELETE);
  if (library == nullptr) return nullptr;
  const void* function = dlsym(library, name.c_str());
  dlclose(library);
  return function;
}

/// Depends on each argument and its place, but not on addresses or the bits of a NaN.
uint64_t checksum(const Symbol& symbol, std::span<const uint64_t> arguments) {
  uint64_t sum = 0;
  for (const auto [type, bits] : llvm::zip(symbol.parameterTypes, arguments)) {
    const auto value = static_cast<int64_t>(bits);
    const bool isOpaque = isReference(type) ? bits != 0 : !holds(Condition::Eq, type, value, value);
    sum = (sum * 31) + (isOpaque ? 1 : bits);
  }
  if (isFloat(symbol.type)) return fromDouble(symbol.type, static_cast<double>(sum % 1021));
  if (symbol.type == Type::Bool) return sum & 1;
  return isReference(symbol.type) ? 0 : sum;
}

}  // namespace

absl::StatusOr<const void*> Host::findCFunction(const Symbol& symbol, uint32_t line) {
  const auto make = [&](interp::CFunction::Body body) {
    const interp::CSignature signature{symbol.parameterTypes, symbol.type, runtime_.encoding()};
    return madeFunctions_.emplace_back(signature, std::move(body)).address();
  };
  llvm::StringRef name = symbol.name;
  if (name.starts_with(kChecksumPrefix)) return make(std::bind_front(checksum, symbol));
  if (!name.consume_front(kCallbackPrefix)) {
    if (const void* function = findInLibraries(symbol.name)) return function;
    return errorAt(
        line, fmt::format("neither the C library nor the maths library has '{}'", symbol.name));
  }
  const llvm::ArrayRef<Type> types = symbol.parameterTypes;
  const std::optional<FunctionId> callee = functionNamed(name);
  if (!callee || symbol.isLeaf || types.empty() || types.front() != Type::Ptr) {
    return errorAt(line, fmt::format("'@{}' needs a function '@{}', takes the thread first, and is "
                                     "no leaf",
                                     symbol.name, name.str()));
  }
  if (absl::Status status = checkSignature(*callee, types.drop_front(), symbol.type);
      !status.ok()) {
    return status;
  }
  return make([this, callee](std::span<const uint64_t> arguments) {
    const Outcome outcome =
        callNested(std::bit_cast<void*>(arguments.front()), *callee, arguments.subspan(1));
    return outcome.trap ? 0 : outcome.bits;
  });
}

absl::Status Host::bindExterns() {
  std::map<std::string, SymbolId, std::less<>> addressGlobals;
  const IdRange<SymbolId> ids(0, module().symbols().size());
  for (const SymbolId id : ids) {
    const Symbol& symbol = module()[id];
    const bool holdsPointer = symbol.kind != Symbol::Kind::Function && symbol.type == Type::Ptr;
    if (holdsPointer && symbol.name.starts_with(kAddressPrefix)) {
      addressGlobals.emplace(symbol.name.substr(kAddressPrefix.size()), id);
    }
  }
  for (const SymbolId id : ids) {
    const Symbol& symbol = module()[id];
    if (symbol.kind != Symbol::Kind::Function) continue;
    if (llvm::StringRef name = symbol.name; name.consume_front(kLatePrefix)) {
      const std::optional<FunctionId> callee = functionNamed(name);
      if (!callee) continue;
      if (symbol.isLeaf) {
        return errorAt(module()[*callee].line, fmt::format("'@{}' cannot be a leaf", symbol.name));
      }
      absl::Status status = checkSignature(*callee, symbol.parameterTypes, symbol.type);
      if (!status.ok()) return status;
      continue;
    }
    const auto global = addressGlobals.find(symbol.name);
    const bool hasGlobal = global != addressGlobals.end();
    const uint32_t line = std::max(firstUses_[id], hasGlobal ? firstUses_[global->second] : 0);
    if (line == 0) continue;
    const absl::StatusOr<const void*> function = findCFunction(symbol, line);
    if (!function.ok()) return function.status();
    if (absl::Status status = program_.bind(id, *function); !status.ok()) return status;
    if (hasGlobal) program_.global(global->second) = std::bit_cast<uint64_t>(*function);
  }
  return absl::OkStatus();
}

void Host::bindLate(std::string_view name) {
  llvm::StringRef target = name;
  const std::optional<FunctionId> callee =
      target.consume_front(kLatePrefix) ? functionNamed(target) : std::nullopt;
  if (!callee) return;
  for (const SymbolId id : IdRange<SymbolId>(0, module().symbols().size())) {
    if (module()[id].name != name) continue;
    if (const absl::Status status = program_.bind(id, *callee); !status.ok()) stop(status);
  }
}

}  // namespace weir::runtime
