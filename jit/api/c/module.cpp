#include "jit/api/c/bridge.h"

using namespace weir::jit;
using namespace weir::jit::c;

namespace {

/// Runs a declaration. What goes wrong on the way to it is the module's error too.
template <typename Result, typename Action>
Result declare(weir_module* module, std::string_view call, Action action) noexcept {
  if (module == nullptr) return {};
  absl::Status& status = Internals::stateOf(module->module)->status;
  try {
    try {
      return std::bit_cast<Result>(action(module->module));
    } catch (const Misuse& misuse) {
      status.Update(absl::InvalidArgumentError(std::string(call) + ": " + misuse.message));
    }
  } catch (...) {
    status.Update(absl::ResourceExhaustedError({}));
  }
  return {};
}

template <typename Result, typename Kind>
Result find(const weir_module* module, const char* name,
            Handle<Kind> (Module::*finder)(std::string_view) const) {
  if (module == nullptr) return {};
  return std::bit_cast<Result>((module->module.*finder)(orEmpty(name)));
}

}  // namespace

weir_error* weir_model_plain(weir_model** model) {
  return reporting([&] {
    weir_model*& result = output(model);
    result = new weir_model;
  });
}

weir_error* weir_model_preset(const weir_preset_options* options, weir_model** model) {
  return reporting([&] {
    weir_model*& result = output(model);
    const weir_preset_options given = orDefault(options);
    // In C the default has to be 0.
    auto mode = static_cast<weir::RefMode>(given.refs);
    if (given.refs == WEIR_REFS_UNSCALED) mode = weir::RefMode::Unscaled;
    if (given.refs == WEIR_REFS_WIDE) mode = weir::RefMode::Wide;
    result =
        new weir_model{valueOf(Model::preset({static_cast<weir::preset::Collector>(given.collector),
                                              {mode, given.base},
                                              given.implicit_null_checks}))};
  });
}

weir_error* weir_model_parse(const char* text, const weir_model_constant* constants, size_t count,
                             weir_model** model) {
  return reporting([&] {
    weir_model*& result = output(model);
    weir::ModelConstants values;
    for (const auto& [name, value] : arrayOf(constants, count)) {
      values.emplace(stringOf(name, "the name of a constant"), value);
    }
    result = new weir_model{valueOf(Model::parse(stringOf(text, "the text"), values))};
  });
}

void weir_model_free(weir_model* model) { delete model; }

weir_error* weir_module_new(const weir_model* model, weir_module** module) {
  return reporting([&] {
    weir_module*& result = output(module);
    result = new weir_module{Module(required(model, "the model").model)};
  });
}

weir_error* weir_module_parse(const weir_model* model, const char* text, const char* file,
                              weir_module** module) {
  return reporting([&] {
    weir_module*& result = output(module);
    result = new weir_module{
        valueOf(Module::parse(required(model, "the model").model, stringOf(text, "the text"),
                              file != nullptr ? file : "<input>"))};
  });
}

void weir_module_free(weir_module* module) { delete module; }

weir_error* weir_module_status(const weir_module* module) {
  return reporting([&] { check(moduleOf(module).status()); });
}

weir_error* weir_module_print(const weir_module* module, weir_buffer* text) {
  return reporting([&] {
    weir_buffer& result = output(text);
    result = bufferOf(valueOf(moduleOf(module).print()));
  });
}

weir_struct weir_add_struct(weir_module* module, const char* name,
                            const weir_field_description* fields, size_t count,
                            const weir_struct_options* options) {
  return declare<weir_struct>(module, __func__, [&](Module& target) {
    llvm::SmallVector<FieldDescription, 8> descriptions;
    for (const weir_field_description& field : arrayOf(fields, count)) {
      descriptions.push_back(
          {stringOf(field.name, "a field's name"), static_cast<Type>(field.type)});
      if (field.offset != 0) descriptions.back().offset = field.offset;
    }
    const weir_struct_options given = orDefault(options);
    StructOptions converted{std::bit_cast<Struct>(given.parent)};
    if (given.has_tag) converted.tag = given.tag;
    return target.addStruct(stringOf(name, "the name"), descriptions, converted);
  });
}

weir_field weir_field_of(weir_module* module, weir_struct type, const char* name) {
  return declare<weir_field>(module, __func__, [&](Module& target) {
    return target.field(std::bit_cast<Struct>(type), stringOf(name, "the name"));
  });
}

weir_error* weir_layout_of(const weir_module* module, weir_struct type, weir_struct_layout* layout,
                           weir_field_layout* fields, size_t capacity) {
  return reporting([&] {
    weir_struct_layout& result = output(layout);
    const StructLayout found = valueOf(moduleOf(module).layoutOf(std::bit_cast<Struct>(type)));
    const size_t count = writeOut(found.fields, fields, capacity, [](const FieldLayout& field) {
      return weir_field_layout{std::bit_cast<weir_field>(field.field),
                               static_cast<weir_type>(field.type), field.offset};
    });
    result = {found.size, static_cast<uint32_t>(count), found.tag};
  });
}

weir_function weir_add_function(weir_module* module, const char* name, const weir_type* parameters,
                                size_t count, weir_type result,
                                const weir_function_options* options) {
  return declare<weir_function>(module, __func__, [&](Module& target) {
    const weir_function_options given = orDefault(options);
    return target.addFunction(
        stringOf(name, "the name"), listOf<Type>(parameters, count), static_cast<Type>(result),
        {static_cast<Inlining>(given.inlining), given.is_private, given.line});
  });
}

weir_extern weir_add_extern(weir_module* module, const char* name, const weir_type* parameters,
                            size_t count, weir_type result, const weir_extern_options* options) {
  return declare<weir_extern>(module, __func__, [&](Module& target) {
    return target.addExtern(stringOf(name, "the name"), listOf<Type>(parameters, count),
                            static_cast<Type>(result), {orDefault(options).is_leaf});
  });
}

weir_global weir_add_global(weir_module* module, const char* name, weir_type type,
                            const weir_global_options* options) {
  return declare<weir_global>(module, __func__, [&](Module& target) {
    return target.addGlobal(stringOf(name, "the name"), static_cast<Type>(type),
                            {orDefault(options).is_constant});
  });
}

weir_struct weir_find_struct(const weir_module* module, const char* name) {
  return find<weir_struct>(module, name, &Module::findStruct);
}

weir_function weir_find_function(const weir_module* module, const char* name) {
  return find<weir_function>(module, name, &Module::findFunction);
}

weir_extern weir_find_extern(const weir_module* module, const char* name) {
  return find<weir_extern>(module, name, &Module::findExtern);
}

weir_global weir_find_global(const weir_module* module, const char* name) {
  return find<weir_global>(module, name, &Module::findGlobal);
}

size_t weir_module_functions(const weir_module* module, weir_function* functions, size_t capacity) {
  return orZero([&] {
    return writeOut(moduleOf(module).functions(), functions, capacity,
                    [](Function function) { return std::bit_cast<weir_function>(function); });
  });
}

weir_error* weir_optimize(const weir_module* module, weir_stage stage,
                          const weir_compile_options* options, weir_module** optimized) {
  return reporting([&] {
    weir_module*& result = output(optimized);
    result = new weir_module{
        valueOf(moduleOf(module).optimize(static_cast<Stage>(stage), optionsOf(options)))};
  });
}
