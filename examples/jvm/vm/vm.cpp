#include "examples/jvm/vm/vm.h"

#include "examples/jvm/translate/synthetic.h"
#include "examples/jvm/translate/translator.h"

namespace weir::jvm {
namespace {

// A first call compiles its callee, however deep in the stack it is.
constexpr uintptr_t kCompilerStack = 512 << 10;
constexpr size_t kReportedFrames = 12;
constexpr std::string_view kStackOverflow = "java/lang/StackOverflowError";

// Programs count on these being ready, as in any JVM: one whose initialiser first ran on a full
// stack or heap would stay failed.
constexpr std::string_view kStartUpClasses[] = {"NoClassDefFoundError",
                                                "ExceptionInInitializerError",
                                                "StackOverflowError",
                                                "OutOfMemoryError",
                                                "NullPointerException",
                                                "ArrayIndexOutOfBoundsException",
                                                "ArithmeticException",
                                                "ArrayStoreException",
                                                "ClassCastException",
                                                "NegativeArraySizeException",
                                                "IllegalArgumentException",
                                                "String",
                                                "StringBuilder",
                                                "Math",
                                                "Boolean",
                                                "Character",
                                                "Integer",
                                                "Integer$IntegerCache",
                                                "Long"};

// The class of the exception that a trap stands for, if any.
std::string_view exceptionFor(TrapKind kind) {
  switch (kind) {
    case TrapKind::Null: return kNullPointer;
    case TrapKind::Bounds: return kBadIndex;
    case TrapKind::Divide: return kArithmetic;
    case TrapKind::StackOverflow: return kStackOverflow;
    case TrapKind::OutOfMemory: return kOutOfMemory;
    default: return {};
  }
}

}  // namespace

std::filesystem::path builtJavaBase() { return WEIR_JAVA_BASE; }

Vm::Vm(VmOptions options)
    : options_(std::move(options)),
      classes_(options_.classPath),
      runtime_(check(runtime::Runtime::create(options_.runtime))),
      engine_(createEngine()),
      globalRoots_(*runtime_,
                   [this](const RootVisitor& visit) { engine_.visitGlobalRoots(visit); }),
      mutator_(*runtime_),
      frameRoots_(mutator_,
                  [this](const RootVisitor& visit) {
                    mutator_.chargeForFrames(engine_.visitFrameRoots(&mutator_.thread(), visit));
                  }),
      linker_(classes_, mutator_, engine_),
      stackOverflow_(*runtime_, linker_.newObject(classes_.load(kStackOverflow))),
      outOfMemory_(*runtime_, linker_.newObject(classes_.load(kOutOfMemory))),
      uncatchable_(*runtime_, linker_.newObject(classes_.load(kObject))) {
  mutator_.thread().anchor.stackLimit += kCompilerStack;
}

jit::Engine Vm::createEngine() {
  const jit::Model model = check(jit::Model::preset({.collector = options_.runtime.collector,
                                                     .refs = runtime_->encoding(),
                                                     .implicitNullChecks = true}));
  const Hooks hooks{.onSideExit = [this](void*, const SideExit& exit) { return onSideExit(exit); },
                    .onTrap = [this](void*, Trap trap) { return onTrap(trap.kind); },
                    .onUnbound = [this](void*, std::string_view name) { onUnbound(name); }};
  return check(jit::Engine::create(model, {options_.target, runtime::Runtime::bindings(), hooks}));
}

uint64_t Vm::call(Method& method, jit::List<uint64_t> arguments) {
  const Outcome outcome = invoke(method, arguments);
  if (failure_) throw Error("{}", *std::exchange(failure_, std::nullopt));
  if (!outcome.trap) return outcome.bits;
  if (outcome.trap->kind == TrapKind::Exception) {
    throw UncaughtException(classes_.withTag(runtime::HostAccess::tagOf(outcome.bits)));
  }
  if (const std::string_view name = exceptionFor(outcome.trap->kind); !name.empty()) {
    throw UncaughtException(classes_.load(name));
  }
  throw Error("trap: {}", kTrapNames[static_cast<size_t>(outcome.trap->kind)]);
}

Outcome Vm::invoke(Method& method, jit::List<uint64_t> arguments) {
  if (arguments.size() != method.parameters.size()) {
    throw Error("{} takes {} arguments", method.javaName(), method.parameters.size());
  }
  // Initialising and linking may move the objects.
  std::vector<uint64_t> moved(arguments.begin(), arguments.end());
  const runtime::RootScope roots(mutator_, [&](const RootVisitor& visit) {
    for (size_t nth = 0; nth < moved.size(); ++nth) {
      if (method.parameters[nth] == Type::Ref && moved[nth] != 0) moved[nth] = visit(moved[nth]);
    }
  });
  std::vector<Class*> needed;
  if (!std::exchange(hasStarted_, true)) {
    for (const std::string_view name : kStartUpClasses)
      needed.push_back(&classes_.load(fmt::format("java/lang/{}", name)));
  }
  needed.push_back(&method.owner);
  for (Class* type : needed) {
    if (!type->hasInitialiser) continue;
    const Outcome outcome = run(codeOf(Entry::atStart(initialiserOf(*type), Tier::Profiling)), {});
    if (outcome.trap) return outcome;
  }
  return run(codeOf(Entry::atStart(method, Tier::Profiling)), moved);
}

Outcome Vm::run(const Compiled& compiled, jit::List<uint64_t> arguments) {
  return check(compiled.code.invoke(&mutator_.thread(), compiled.function, arguments));
}

std::u16string Vm::stringOf(std::string_view descriptor, uint64_t value) {
  if (storageOf(descriptor) == Type::Ref) descriptor = "Ljava/lang/Object;";
  if (descriptor == "B" || descriptor == "S") descriptor = "I";
  const std::string signature = fmt::format("({})Ljava/lang/String;", descriptor);
  const Address string = call(classes_.load(kString).resolveMethod("valueOf", signature), {value});
  return string == 0 ? u"null" : linker_.readString(string);
}

Unit Vm::translate(Method& method, const UnitOptions& options) {
  return translate(Entry::atStart(method, Tier::Optimised), options);
}

Unit Vm::translate(const Entry& entry, UnitOptions options) {
  options.firstExit = exits_.size();
  Unit unit = jvm::translate(classes_, engine_, entry, options);
  for (const Entry& exit : unit.exits) exits_.push_back({exit, entry.method});
  return unit;
}

Compiled Vm::load(const Unit& unit, const jit::CompileOptions& options) {
  const absl::StatusOr<jit::Code> code = engine_.compile(unit.module, options);
  if (!code.ok()) {
    throw Error("{}: {}", unit.bodies[0].entry.method->symbol,
                std::string(code.status().message()));
  }
  linker_.link(unit);
  return {*code, unit.bodies[0].function};
}

// Optimised code for the start of a method also takes over that method's own extern.
Compiled Vm::compile(const Entry& entry) {
  const Unit unit = translate(entry, {.hotAfter = options_.hotAfter, .mayProfileAgain = true});
  const auto& [code, function] = code_.emplace_back(load(unit, options_.compile));
  std::vector<std::string> names = {entry.name()};
  if (entry.tier == Tier::Optimised && !entry.resumesAt) names.push_back(entry.method->symbol);
  for (const std::string& name : names) {
    check(engine_.bind(name, code, function));
    bound_[name] = code_.size() - 1;
    if (entry.tier == Tier::Optimised) optimisedNames_[entry.method].push_back(name);
  }
  return code_.back();
}

Compiled Vm::codeOf(const Entry& entry) {
  const auto found = bound_.find(entry.name());
  return found != bound_.end() ? code_[found->second] : compile(entry);
}

// Frames that are running keep their code.
void Vm::profileAgain(Method& method) {
  method.heatBefore = method.heat;
  for (const std::string& name : std::exchange(optimisedNames_[&method], {})) {
    check(engine_.unbind(name));
    bound_.erase(name);
  }
}

// An extern that stays unbound traps, and no Java handler sees that trap.
void Vm::onUnbound(std::string_view name) {
  try {
    const Entry* entry = linker_.findEntry(name);
    if (entry == nullptr) throw Error("{}", name);
    compile(*entry);
  } catch (const Error& error) {
    recordFailure(error);
  }
}

Address Vm::onTrap(TrapKind kind) {
  const std::string_view name = exceptionFor(kind);
  if (name.empty() || failure_) return 0;
  try {
    // There is no room to run a constructor for these, and perhaps none for an object.
    if (kind == TrapKind::StackOverflow || kind == TrapKind::OutOfMemory) {
      if (const Address fresh = linker_.newObject(classes_.load(name))) return fresh;
      return kind == TrapKind::StackOverflow ? stackOverflow_.get() : outOfMemory_.get();
    }
    // If making the exception fails, that failure is what gets thrown.
    const Outcome made = invoke(creatorOf(classes_.load(name)), {});
    return made.trap ? exceptionOf(made) : made.bits;
  } catch (const Error& error) {
    recordFailure(error);
    return 0;
  }
}

// An inlined call is under no handler, so an exception from one frame ends all those around it.
uint64_t Vm::onSideExit(const SideExit& exit) {
  Outcome outcome;
  try {
    if (Exit& innermost = exits_[exit.frames[0].id]; !std::exchange(innermost.wasTaken, true)) {
      ++innermost.root->exitCount;
      profileAgain(*innermost.root);
      for (const ExitedFrame& frame : exit.frames) profileAgain(*exits_[frame.id].entry.method);
    }
    // Linking may collect, and a result on its way from one frame to the next is no root.
    std::vector<Compiled> code;
    for (const ExitedFrame& frame : exit.frames) code.push_back(codeOf(exits_[frame.id].entry));
    for (size_t nth = 0; nth < code.size() && !outcome.trap; ++nth) {
      const ExitedFrame& frame = exit.frames[nth];
      std::vector<uint64_t> arguments(frame.values.begin(), frame.values.end());
      arguments.resize(exits_[frame.id].entry.frame.size(), outcome.bits);
      outcome = run(code[nth], arguments);
    }
    if (!outcome.trap) return outcome.bits;
  } catch (const Error& error) {
    recordFailure(error);
  }
  const Address exception = failure_ ? 0 : exceptionOf(outcome);
  mutator_.thread().anchor.exception = exception != 0 ? exception : uncatchable_.get();
  return 0;
}

Address Vm::exceptionOf(const Outcome& outcome) {
  return outcome.trap->kind == TrapKind::Exception ? outcome.bits : onTrap(outcome.trap->kind);
}

void Vm::recordFailure(const Error& error) {
  failure_ = error.what();
  std::vector<jit::SourcePosition> frames = engine_.backtrace(&mutator_.thread());
  frames.resize(std::min(frames.size(), kReportedFrames));
  for (const jit::SourcePosition& frame : frames)
    *failure_ += fmt::format("\n  in {}", frame.function);
}

}  // namespace weir::jvm
