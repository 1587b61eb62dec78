#include "jit/api/c/bridge.h"
#include "jit/api/recorder.h"

using namespace weir::jit;
using namespace weir::jit::c;

struct weir_builder {
  Builder builder;
};

namespace {

/// Runs a call of the builder. What goes wrong on the way to it is the builder's error too.
template <typename Action>
auto build(weir_builder* b, std::string_view call, Action action) noexcept {
  return orZero([&] {
    Builder& builder = required(b, "the builder").builder;
    return Internals::recorderOf(builder).attempt(call, [&](Recorder&) { return action(builder); });
  });
}

template <typename Action>
weir_value buildValue(weir_builder* b, std::string_view call, Action action) noexcept {
  return std::bit_cast<weir_value>(build(b, call, action));
}

Value of(weir_value value) { return std::bit_cast<Value>(value); }
Block of(weir_block block) { return std::bit_cast<Block>(block); }
Variable of(weir_variable variable) { return std::bit_cast<Variable>(variable); }
Struct of(weir_struct type) { return std::bit_cast<Struct>(type); }
Field of(weir_field field) { return std::bit_cast<Field>(field); }
Function of(weir_function function) { return std::bit_cast<Function>(function); }
Extern of(weir_extern function) { return std::bit_cast<Extern>(function); }
Global of(weir_global global) { return std::bit_cast<Global>(global); }
auto of(const weir_value* values, size_t count) { return listOf<Value>(values, count); }
Destination of(const weir_destination& to) { return {of(to.block), of(to.arguments, to.count)}; }

std::vector<FrameState> of(const weir_frame_state* frames, size_t count) {
  std::vector<FrameState> converted;
  for (const weir_frame_state& frame : arrayOf(frames, count)) {
    const auto values = of(frame.values, frame.count);
    converted.push_back({frame.id, {values.begin(), values.end()}});
  }
  return converted;
}

CallOptions of(const weir_call_options* options) {
  const weir_call_options given = orDefault(options);
  CallOptions converted{.state = of(given.state, given.state_count)};
  if (of(given.handler.block)) converted.handler = of(given.handler);
  return converted;
}

Checks checksOf(weir_checks checks) { return checks == WEIR_UNCHECKED ? Checks::Off : Checks::On; }

}  // namespace

weir_builder* weir_builder_new(weir_module* module, weir_function function) {
  return orZero(
      [&] { return new weir_builder{{required(module, "the module").module, of(function)}}; });
}

weir_error* weir_builder_finish(weir_builder* b) {
  return reporting([&] { check(required(b, "the builder").builder.finish()); });
}

weir_error* weir_builder_status(const weir_builder* b) {
  return reporting([&] { check(required(b, "the builder").builder.status()); });
}

void weir_builder_free(weir_builder* b) { delete b; }

weir_block weir_current_block(const weir_builder* b) {
  return b != nullptr ? std::bit_cast<weir_block>(b->builder.currentBlock()) : weir_block{};
}

bool weir_is_terminated(const weir_builder* b) { return b == nullptr || b->builder.isTerminated(); }

void weir_set_line(weir_builder* b, uint32_t line) {
  if (b != nullptr) b->builder.setLine(line);
}

weir_type weir_type_of(const weir_builder* b, weir_value value) {
  return static_cast<weir_type>(b != nullptr ? b->builder.typeOf(of(value)) : Type::Void);
}

weir_block weir_new_block(weir_builder* b, const weir_type* parameters, size_t count,
                          const char* name) {
  return std::bit_cast<weir_block>(build(b, __func__, [&](Builder& in) {
    return in.newBlock(listOf<Type>(parameters, count), orEmpty(name));
  }));
}

weir_variable weir_new_variable(weir_builder* b, weir_type type) {
  return std::bit_cast<weir_variable>(
      build(b, __func__, [&](Builder& in) { return in.newVariable(Type{type}); }));
}

weir_value weir_emit_raw(weir_builder* b, weir_op op, weir_type type, weir_address address,
                         const weir_value* operands, size_t count) {
  const Address at{of(address.base), address.offset, of(address.index),
                   std::max<uint8_t>(address.scale, 1)};
  return buildValue(b, __func__, [&](Builder& in) {
    return in.emitRaw(Op{op}, Type{type}, at, of(operands, count));
  });
}

void weir_switch_to(weir_builder* b, weir_block block) {
  build(b, __func__, [&](Builder& in) { in.switchTo(of(block)); });
}

weir_value weir_parameter(weir_builder* b, size_t index) {
  return buildValue(b, __func__, [&](Builder& in) { return in.parameter(index); });
}

weir_value weir_block_parameter(weir_builder* b, weir_block block, size_t index) {
  return buildValue(b, __func__, [&](Builder& in) { return in.parameter(of(block), index); });
}

weir_value weir_get(weir_builder* b, weir_variable variable) {
  return buildValue(b, __func__, [&](Builder& in) { return in.get(of(variable)); });
}

void weir_set(weir_builder* b, weir_variable variable, weir_value value) {
  build(b, __func__, [&](Builder& in) { in.set(of(variable), of(value)); });
}

weir_value weir_constant(weir_builder* b, weir_type type, int64_t bits) {
  return buildValue(b, __func__, [&](Builder& in) { return in.constant(Type{type}, bits); });
}

weir_value weir_f32(weir_builder* b, float value) {
  return buildValue(b, __func__, [&](Builder& in) { return in.f32(value); });
}

weir_value weir_f64(weir_builder* b, double value) {
  return buildValue(b, __func__, [&](Builder& in) { return in.f64(value); });
}

weir_value weir_emit(weir_builder* b, weir_op op, const weir_value* operands, size_t count,
                     weir_checks checks) {
  return buildValue(b, __func__, [&](Builder& in) {
    return in.emit(Op{op}, of(operands, count), checksOf(checks));
  });
}

weir_value weir_emit_typed(weir_builder* b, weir_op op, weir_type type, const weir_value* operands,
                           size_t count, weir_checks checks) {
  return buildValue(b, __func__, [&](Builder& in) {
    return in.emit(Op{op}, Type{type}, of(operands, count), checksOf(checks));
  });
}

weir_value weir_emit_field(weir_builder* b, weir_op op, weir_field field,
                           const weir_value* operands, size_t count, weir_checks checks) {
  return buildValue(b, __func__, [&](Builder& in) {
    return in.emit(Op{op}, of(field), of(operands, count), checksOf(checks));
  });
}

weir_value weir_emit_struct(weir_builder* b, weir_op op, weir_struct type,
                            const weir_value* operands, size_t count) {
  return buildValue(b, __func__,
                    [&](Builder& in) { return in.emit(Op{op}, of(type), of(operands, count)); });
}

weir_value weir_unary(weir_builder* b, weir_op op, weir_value operand) {
  return buildValue(b, __func__, [&](Builder& in) { return in.emit(Op{op}, {of(operand)}); });
}

weir_value weir_binary(weir_builder* b, weir_op op, weir_value left, weir_value right) {
  return buildValue(b, __func__,
                    [&](Builder& in) { return in.emit(Op{op}, {of(left), of(right)}); });
}

weir_value weir_compare(weir_builder* b, weir_condition condition, weir_value left,
                        weir_value right) {
  return buildValue(b, __func__, [&](Builder& in) {
    return in.compare(Condition{condition}, of(left), of(right));
  });
}

weir_value weir_load(weir_builder* b, weir_field field, weir_value object) {
  return buildValue(b, __func__, [&](Builder& in) { return in.load(of(field), of(object)); });
}

void weir_store(weir_builder* b, weir_field field, weir_value object, weir_value value) {
  build(b, __func__, [&](Builder& in) { in.store(of(field), of(object), of(value)); });
}

weir_value weir_load_global(weir_builder* b, weir_global global) {
  return buildValue(b, __func__, [&](Builder& in) { return in.loadGlobal(of(global)); });
}

void weir_store_global(weir_builder* b, weir_global global, weir_value value) {
  build(b, __func__, [&](Builder& in) { in.storeGlobal(of(global), of(value)); });
}

weir_value weir_address_of_function(weir_builder* b, weir_function function) {
  return buildValue(b, __func__, [&](Builder& in) { return in.address(of(function)); });
}

weir_value weir_address_of_extern(weir_builder* b, weir_extern function) {
  return buildValue(b, __func__, [&](Builder& in) { return in.address(of(function)); });
}

weir_value weir_address_of_global(weir_builder* b, weir_global global) {
  return buildValue(b, __func__, [&](Builder& in) { return in.address(of(global)); });
}

weir_value weir_gc_flag(weir_builder* b, uint8_t flag) {
  return buildValue(b, __func__, [&](Builder& in) { return in.gcFlag(flag); });
}

weir_value weir_gc_test(weir_builder* b, weir_value state, uint8_t flags) {
  return buildValue(b, __func__, [&](Builder& in) { return in.gcTest(of(state), flags); });
}

weir_value weir_gc_call(weir_builder* b, const char* entry, const weir_value* arguments,
                        size_t count) {
  return buildValue(b, __func__, [&](Builder& in) {
    return in.gcCall(stringOf(entry, "the entry"), of(arguments, count));
  });
}

weir_value weir_call(weir_builder* b, weir_function callee, const weir_value* arguments,
                     size_t count, const weir_call_options* options) {
  return buildValue(b, __func__, [&](Builder& in) {
    return in.call(of(callee), of(arguments, count), of(options));
  });
}

weir_value weir_call_extern(weir_builder* b, weir_extern callee, const weir_value* arguments,
                            size_t count, const weir_call_options* options) {
  return buildValue(b, __func__, [&](Builder& in) {
    return in.call(of(callee), of(arguments, count), of(options));
  });
}

weir_value weir_call_indirect(weir_builder* b, weir_callee kind, weir_type result,
                              weir_value target, const weir_value* arguments, size_t count,
                              const weir_call_options* options) {
  return buildValue(b, __func__, [&](Builder& in) {
    return in.callIndirect(Callee{kind}, Type{result}, of(target), of(arguments, count),
                           of(options));
  });
}

void weir_guard(weir_builder* b, weir_value condition, const weir_frame_state* frames,
                size_t count) {
  build(b, __func__, [&](Builder& in) { in.guard(of(condition), of(frames, count)); });
}

void weir_jump(weir_builder* b, weir_destination to) {
  build(b, __func__, [&](Builder& in) { in.jump(of(to)); });
}

void weir_return(weir_builder* b, weir_value result) {
  build(b, __func__, [&](Builder& in) { in.ret(of(result)); });
}

void weir_return_void(weir_builder* b) {
  build(b, __func__, [&](Builder& in) { in.ret(); });
}

void weir_exit(weir_builder* b, const weir_frame_state* frames, size_t count) {
  build(b, __func__, [&](Builder& in) { in.exit(of(frames, count)); });
}

void weir_throw(weir_builder* b, weir_value exception, weir_checks checks) {
  build(b, __func__, [&](Builder& in) { in.throwException(of(exception), checksOf(checks)); });
}

void weir_unreachable(weir_builder* b) {
  build(b, __func__, [&](Builder& in) { in.unreachable(); });
}

void weir_branch(weir_builder* b, weir_value condition, weir_destination ifTrue,
                 weir_destination ifFalse, const weir_branch_hints* hints) {
  const weir_branch_hints given = orDefault(hints);
  build(b, __func__, [&](Builder& in) {
    in.branch(of(condition), of(ifTrue), of(ifFalse),
              {given.true_weight, given.false_weight, given.is_bounded});
  });
}

void weir_switch(weir_builder* b, weir_value value, const weir_case* cases, size_t count,
                 weir_destination otherwise, double otherwiseWeight) {
  build(b, __func__, [&](Builder& in) {
    std::vector<Case> converted;
    for (const weir_case& each : arrayOf(cases, count)) {
      converted.push_back({each.value, of(each.destination), each.weight});
    }
    in.switchOn(of(value), converted, of(otherwise), otherwiseWeight);
  });
}
