#include "backend/cpu.h"
#include "jit/api/c/bridge.h"

using namespace weir::jit;
using namespace weir::jit::c;

namespace {

weir_trap of(weir::Trap trap) { return {static_cast<uint8_t>(trap.kind), trap.line}; }

// The name is a view of a whole std::string, so a zero byte follows it.
weir_position positionOf(const SourcePosition& position) {
  return {position.function.data(), position.line, position.address};
}

Target of(const weir_target& target) {
  return {std::string(orEmpty(target.architecture)), std::string(orEmpty(target.cpu))};
}

weir::Hooks of(const weir_hooks& given) {
  weir::Hooks hooks;
  if (given.on_side_exit != nullptr) {
    hooks.onSideExit = [given](void* thread, const weir::SideExit& exit) {
      llvm::SmallVector<weir_exited_frame, 4> frames;
      for (const weir::ExitedFrame& frame : exit.frames) {
        frames.push_back({frame.id, reinterpret_cast<const weir_type*>(frame.types.data()),
                          frame.values.data(), frame.values.size()});
      }
      return given.on_side_exit(given.context, thread, frames.data(), frames.size(), exit.line);
    };
  }
  if (given.on_trap != nullptr) {
    hooks.onTrap = [given](void* thread, weir::Trap trap) {
      return given.on_trap(given.context, thread, of(trap));
    };
  }
  if (given.on_unbound != nullptr) {
    hooks.onUnbound = [given](void* thread, std::string_view name) {
      given.on_unbound(given.context, thread, std::string(name).c_str());
    };
  }
  return hooks;
}

weir::RootVisitor of(weir_root_visitor visitor, void* context) {
  if (visitor == nullptr) rejectNull("the visitor");
  return [=](uint64_t address) { return visitor(context, address); };
}

const Code& codeOf(const weir_code* code) { return required(code, "the code").code; }
Function of(weir_function function) { return std::bit_cast<Function>(function); }

}  // namespace

const char* weir_runnable_architecture(size_t index) {
  return orZero([&] {
    const std::string name = runnableArchitectures().at(index);
    return std::ranges::find(weir::backend::kArchitectureNames, name)->data();
  });
}

weir_error* weir_engine_new(const weir_model* model, const weir_engine_options* options,
                            weir_engine** engine) {
  return reporting([&] {
    weir_engine*& result = output(engine);
    const weir_engine_options given = orDefault(options);
    EngineOptions converted{.target = of(given.target),
                            .hooks = of(given.hooks),
                            .gdb = given.gdb,
                            .perfFolder = std::string(orEmpty(given.perf_folder))};
    for (const auto& [entry, function] : arrayOf(given.bindings, given.binding_count)) {
      converted.bindings.emplace(stringOf(entry, "the entry of a binding"), function);
    }
    result = new weir_engine{
        valueOf(Engine::create(required(model, "the model").model, std::move(converted)))};
  });
}

void weir_engine_free(weir_engine* engine) { delete engine; }

weir_error* weir_compile(weir_engine* engine, const weir_module* module,
                         const weir_compile_options* options, weir_code** code) {
  return reporting([&] {
    weir_code*& result = output(code);
    result = new weir_code{valueOf(engineOf(engine).compile(moduleOf(module), optionsOf(options)))};
  });
}

weir_error* weir_compile_to_assembly(const weir_module* module, const weir_target* target,
                                     const weir_compile_options* options, weir_buffer* text) {
  return reporting([&] {
    weir_buffer& result = output(text);
    result = bufferOf(
        valueOf(compileToAssembly(moduleOf(module), of(orDefault(target)), optionsOf(options))));
  });
}

weir_error* weir_compile_to_object(const weir_module* module, const weir_target* target,
                                   const weir_compile_options* options, weir_buffer* object) {
  return reporting([&] {
    weir_buffer& result = output(object);
    result = bufferOf(
        valueOf(compileToObject(moduleOf(module), of(orDefault(target)), optionsOf(options))));
  });
}

weir_error* weir_bind(weir_engine* engine, const char* name, weir_any_function function) {
  return reporting(
      [&] { check(engineOf(engine).bindUntyped(stringOf(name, "the name"), function)); });
}

weir_error* weir_bind_code(weir_engine* engine, const char* name, const weir_code* code,
                           weir_function function) {
  return reporting([&] {
    check(engineOf(engine).bind(stringOf(name, "the name"), codeOf(code), of(function)));
  });
}

weir_error* weir_unbind(weir_engine* engine, const char* name) {
  return reporting([&] { check(engineOf(engine).unbind(stringOf(name, "the name"))); });
}

weir_error* weir_extern_address(weir_engine* engine, const char* name, const weir_type* parameters,
                                size_t count, weir_type result, const weir_extern_options* options,
                                const void** address) {
  return reporting([&] {
    const void*& found = output(address);
    found = valueOf(engineOf(engine).externAddress(stringOf(name, "the name"),
                                                   listOf<Type>(parameters, count), Type{result},
                                                   {orDefault(options).is_leaf}));
  });
}

weir_error* weir_global_storage(weir_engine* engine, const char* name, weir_type type,
                                uint64_t** storage) {
  return reporting([&] {
    uint64_t*& result = output(storage);
    result = valueOf(engineOf(engine).global(stringOf(name, "the name"), Type{type}));
  });
}

void weir_release(weir_engine* engine, const char* name) {
  orZero([&] { engineOf(engine).release(orEmpty(name)); });
}

weir_error* weir_visit_frame_roots(const weir_engine* engine, void* thread,
                                   weir_root_visitor visitor, void* context) {
  return reporting([&] {
    if (thread == nullptr) rejectNull("the thread");
    engineOf(engine).visitFrameRoots(thread, of(visitor, context));
  });
}

weir_error* weir_visit_global_roots(const weir_engine* engine, weir_root_visitor visitor,
                                    void* context) {
  return reporting([&] { engineOf(engine).visitGlobalRoots(of(visitor, context)); });
}

size_t weir_backtrace(const weir_engine* engine, void* thread, weir_position* frames,
                      size_t capacity) {
  return orZero(
      [&] { return writeOut(engineOf(engine).backtrace(thread), frames, capacity, positionOf); });
}

bool weir_position_at(const weir_engine* engine, uintptr_t returnAddress, weir_position* position) {
  return orZero([&] {
    weir_position& result = output(position);
    const std::optional<SourcePosition> found = engineOf(engine).positionAt(returnAddress);
    if (found) result = positionOf(*found);
    return found.has_value();
  });
}

void weir_code_free(weir_code* code) { delete code; }

weir_function weir_code_find(const weir_code* code, const char* name) {
  return orZero([&] { return std::bit_cast<weir_function>(codeOf(code).find(orEmpty(name))); });
}

weir_statistics weir_code_statistics(const weir_code* code) {
  if (code == nullptr) return {};
  const Statistics all = code->code.statistics();
  const BarrierCounts barriers = all.barriers.value_or(BarrierCounts());
  return {all.functions,   all.codeSize,       all.hotCodeSize,     barriers.inserted,
          barriers.elided, barriers.coalesced, barriers.sharedTests};
}

weir_error* weir_invoke(const weir_code* code, void* thread, weir_function function,
                        const uint64_t* arguments, size_t count, weir_outcome* outcome) {
  return reporting([&] {
    weir_outcome& result = output(outcome);
    const auto [bits, trap] =
        valueOf(codeOf(code).invoke(thread, of(function), arrayOf(arguments, count)));
    result = {bits, trap.has_value(), trap ? of(*trap) : weir_trap{}};
  });
}

weir_error* weir_code_entry(const weir_code* code, weir_function function,
                            weir_any_function* entry) {
  return reporting([&] {
    weir_any_function& result = output(entry);
    result = valueOf(codeOf(code).untypedEntry(of(function)));
  });
}

weir_error* weir_code_bytes(const weir_code* code, weir_function function, const uint8_t** bytes,
                            size_t* size) {
  return reporting([&] {
    const uint8_t*& start = output(bytes);
    size_t& length = output(size);
    const std::span<const uint8_t> found = valueOf(codeOf(code).bytes(of(function)));
    start = found.data();
    length = found.size();
  });
}
