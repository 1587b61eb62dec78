#include "examples/jvm/translate/unit.h"

#include <algorithm>

#include "examples/jvm/classfile/error.h"

namespace weir::jvm {
namespace {

// Limits on inlining. Sizes are in bytes of bytecode.
constexpr size_t kLargestRareCallee = 6;
constexpr size_t kLargestCallee = 40;
constexpr size_t kLargestHotCallee = 325;
constexpr size_t kMostInlinedBytes = 2000;
constexpr unsigned kDeepestCallee = 8;
// A call is hot if it makes up this fraction of its method's heat.
constexpr uint32_t kHotDivisor = 16;
// It is rare if it is made less than once in this many calls of its method.
constexpr uint32_t kRareDivisor = 64;

// After this many, a method is compiled whole.
constexpr uint32_t kMostExits = 24;

size_t largestCalleeAt(const Method& caller, const Site* site) {
  if (site == nullptr) return kLargestCallee;
  if (site->visits > caller.heat / kHotDivisor) return kLargestHotCallee;
  return site->visits > caller.profile[0].visits / kRareDivisor ? kLargestCallee
                                                                : kLargestRareCallee;
}

}  // namespace

Entry Entry::atStart(Method& method, Tier tier) {
  Entry entry{&method, tier};
  uint32_t index = 0;
  if (!method.is(kStatic)) entry.frame.push_back({index++, Type::Ref, method.owner.name});
  for (const std::string_view parameter : method.descriptor.parameters) {
    const Type type = loadedType(storageOf(parameter));
    entry.frame.push_back({index, type, classNameOf(parameter)});
    index += slotCount(type);
  }
  return entry;
}

std::vector<Type> Entry::parameterTypes() const {
  std::vector<Type> types;
  for (const Slot& slot : frame) types.push_back(slot.type);
  return types;
}

std::string Entry::name() const {
  return fmt::format("{}{}{}", method->symbol, tier == Tier::Optimised ? " optimised" : "",
                     resumesAt ? fmt::format(" from {}", *resumesAt) : "");
}

Unit::Unit(ClassLoader& loader, const jit::Engine& engine, const Entry& root,
           const UnitOptions& given)
    : classes(loader), options(given), module(engine.model()), engine_(engine) {
  addBody(root, nullptr).mayExit = options.mayProfileAgain && root.tier == Tier::Optimised &&
                                   root.method->exitCount < kMostExits;
}

Body& Unit::addBody(const Entry& entry, const Body* caller, size_t largestCallee) {
  std::string name = entry.method->javaName();
  if (const unsigned count = ++namesakes_[name]; count > 1) name += fmt::format(".{}", count);
  jit::FunctionOptions kind;
  if (caller != nullptr) kind = {.inlining = jit::Inlining::Preferred, .isPrivate = true};
  const jit::Function function =
      module.addFunction(name, entry.parameterTypes(), entry.method->result, kind);
  if (caller == nullptr && !entry.resumesAt) functions_[entry.method] = function;
  return bodies.emplace_back(Body{entry, function, caller, largestCallee});
}

Body* Unit::copyToInline(const Entry& callee, const Body& caller, const Site* site) {
  if (callee.method->isNeverInlined) return nullptr;
  unsigned depth = 0;
  unsigned recursions = 0;
  for (const Body* outer = &caller; outer != nullptr; outer = outer->caller) {
    ++depth;
    if (outer->entry.method == callee.method) ++recursions;
  }
  const size_t size = callee.method->member.code.size();
  const size_t largest =
      std::min(caller.largestCallee, largestCalleeAt(*caller.entry.method, site));
  if (depth > kDeepestCallee || recursions > 1 || size > largest ||
      (size > kLargestRareCallee && inlinedBytes + size > kMostInlinedBytes)) {
    return nullptr;
  }
  inlinedBytes += size;
  return &addBody(callee, &caller, largest);
}

jit::Function Unit::functionFor(Method& callee) {
  if (const auto found = functions_.find(&callee); found != functions_.end()) return found->second;
  if (!options.isSelfContained ||
      callee.owner.package() != bodies[0].entry.method->owner.package()) {
    return {};
  }
  return addBody(Entry::atStart(callee, Tier::Optimised), nullptr).function;
}

jit::Extern Unit::externFor(const Entry& entry) {
  const std::string name = entry.name();
  entries.try_emplace(name, entry);
  // With this prefix, `optdriver run` leaves an extern unbound rather than look for it in libc.
  return module.addExtern(options.isSelfContained ? "weir_late_" + name : name,
                          entry.parameterTypes(), entry.method->result);
}

jit::Field Unit::fieldFor(const Class& owner, std::string_view uniqueName) {
  return module.field(declareStruct(module, owner), uniqueName);
}

uint64_t Unit::valueOf(std::string_view global, Type type) {
  return *check(engine_.global(global, type));
}

bool Unit::isInitialised(const Class& type) {
  return !type.hasInitialiser || valueOf(stateName(type), Type::I32) == kInitialised;
}

}  // namespace weir::jvm
