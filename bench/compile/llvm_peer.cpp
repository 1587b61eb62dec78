#include "bench/compile/llvm_peer.h"

#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>

#include "bench/compile/translate.h"
#include "bench/support.h"

namespace weir::bench {
namespace {

namespace orc = llvm::orc;
using Clock = std::chrono::steady_clock;

template <typename Result>
auto require(Result result) {
  return llvm::ExitOnError("error: LLVM: ")(std::move(result));
}

[[noreturn]] void onTrap(uint32_t kind, uint32_t line) {
  fail(fmt::format("LLVM's code trapped at line {}: {}", line, kTrapNames[kind]));
}

[[noreturn]] void onSymbol() { fail("LLVM's code has reached an extern"); }

}  // namespace

struct LlvmPeer::State {
  LlvmLevel level;
  orc::ThreadSafeContext context{std::make_unique<llvm::LLVMContext>()};
  std::unique_ptr<llvm::TargetMachine> machine{};
  std::unique_ptr<orc::LLJIT> jit{};
  orc::ResourceTrackerSP code{};
};

LlvmPeer::LlvmPeer(LlvmLevel level, const RuntimeBindings& bindings)
    : state_(std::make_unique<State>(level)) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  state_->context.getContext()->setDiscardValueNames(true);
  orc::JITTargetMachineBuilder host = require(orc::JITTargetMachineBuilder::detectHost());
  host.setCodeGenOptLevel(level == LlvmLevel::O0 ? llvm::CodeGenOptLevel::None
                                                 : llvm::CodeGenOptLevel::Default);
  host.getOptions().EnableFastISel = level == LlvmLevel::O0;
  state_->machine = require(host.createTargetMachine());
  state_->jit = require(orc::LLJITBuilder()
                            .setJITTargetMachineBuilder(host)
                            .setPlatformSetUp(orc::setUpInactivePlatform)
                            .create());

  orc::SymbolMap symbols;
  const auto bind = [&](std::string_view name, auto* function) {
    symbols[state_->jit->mangleAndIntern(name)] = {orc::ExecutorAddr::fromPtr(function),
                                                   llvm::JITSymbolFlags::Exported};
  };
  bind(kTrapFunction, &onTrap);
  for (const auto& [name, function] : bindings) {
    bind(fmt::format("{}{}", kRuntimePrefix, name), function);
  }
  orc::JITDylib& library = state_->jit->getMainJITDylib();
  require(library.define(orc::absoluteSymbols(std::move(symbols))));
  library.addToLinkOrder(*state_->jit->getProcessSymbolsJITDylib());
}

LlvmPeer::~LlvmPeer() = default;

LlvmPeer::Compilation LlvmPeer::compile(const Module& module) {
  State& state = *state_;
  if (state.code) require(state.code->remove());
  state.code = state.jit->getMainJITDylib().createResourceTracker();
  std::unique_ptr<llvm::Module> translated = translateToLlvm(module, *state.context.getContext());
  translated->setDataLayout(state.jit->getDataLayout());
  translated->setTargetTriple(state.jit->getTargetTriple().str());
  const unsigned instructions = translated->getInstructionCount();

  // Only cold paths of the inputs lead to externs and globals, so any address will do.
  orc::SymbolMap symbols;
  for (const llvm::GlobalValue& value : translated->global_values()) {
    if (!value.getName().starts_with(kSymbolPrefix)) continue;
    symbols[state.jit->mangleAndIntern(value.getName())] = {orc::ExecutorAddr::fromPtr(&onSymbol),
                                                            llvm::JITSymbolFlags::Exported};
  }
  require(
      state.jit->getMainJITDylib().define(orc::absoluteSymbols(std::move(symbols)), state.code));

  Clock::duration optimizing{};
  if (state.level != LlvmLevel::O0) {
    llvm::LoopAnalysisManager loops;
    llvm::FunctionAnalysisManager functions;
    llvm::CGSCCAnalysisManager cycles;
    llvm::ModuleAnalysisManager modules;
    llvm::PipelineTuningOptions tuning;
    if (state.level == LlvmLevel::ScalarO2)
      tuning.LoopVectorization = tuning.SLPVectorization = false;
    llvm::PassBuilder builder(state.machine.get(), tuning);
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(cycles);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, cycles, modules);
    auto passes = builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O2);
    const Clock::time_point start = Clock::now();
    passes.run(*translated, modules);
    optimizing = Clock::now() - start;
  }
  const Clock::time_point start = Clock::now();
  require(state.jit->addIRModule(state.code, {std::move(translated), state.context}));
  addressOf(module[FunctionId{}]);  // The first lookup compiles the whole module.
  return {optimizing + (Clock::now() - start), instructions};
}

void* LlvmPeer::addressOf(const Function& function) const {
  return require(state_->jit->lookup(fmt::format("{}{}", kFunctionPrefix, function.name())))
      .toPtr<void*>();
}

}  // namespace weir::bench
