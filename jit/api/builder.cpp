// The builder's blocks, variables and plain instructions. builder_control.cpp has the rest.
#include "weir/builder.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>

#include "jit/api/recorder.h"

namespace weir::jit {
namespace {

/// Which `emit` builds an opcode.
enum class Form : uint8_t { Plain, Typed, Field, Struct, Raw, Own };

constexpr Form formOf(Op op) {
  const OpInfo& info = infoOf(op);
  if (op <= Op::Const || op == Op::Caught || isCall(op) || isTerminator(op)) return Form::Own;
  switch (info.subject) {
    case Subject::Field: return Form::Field;
    case Subject::Struct: return Form::Struct;
    case Subject::Address: return Form::Raw;
    case Subject::None: break;
    default: return Form::Own;
  }
  if (info.suffix == Suffix::None) return Form::Plain;
  return info.suffix == Suffix::Result || info.suffix == Suffix::Storage ? Form::Typed : Form::Own;
}

/// Adds an instruction, once `complete` has filled in what its form has besides operands.
template <typename Complete>
Value emitAs(Form form, Recorder& recorder, Op op, List<Value> values, Checks checks,
             Complete complete) {
  const bool isKnown = static_cast<size_t>(op) < kOpTable.size();
  return recorder.attempt(isKnown ? infoOf(op).name : "emit", [&](Recorder&) {
    constexpr std::array kNeeds = {
        "it takes only operands",        "it takes a type and operands",
        "it takes a field and operands", "it takes a struct and operands",
        "'emitRaw' builds it",           "it has a method of its own"};
    if (!isKnown) throw Misuse{"there is no such opcode"};
    if (formOf(op) != form) throw Misuse{kNeeds[static_cast<size_t>(formOf(op))]};
    Node node{.op = op};
    Recorder::Operands operands = recorder.stepsOf(values);
    complete(node, operands);
    if (checks == Checks::Off && node.isChecked()) node.variant = Node::kUnchecked;
    return recorder.handleOf(recorder.add(node, operands));
  });
}

void setSuffix(Node& node, Type type) {
  const OpInfo& info = infoOf(node.op);
  requireType(type, info.suffixTypes, "its type");
  (info.suffix == Suffix::Result ? node.type : node.storage) = type;
}

Value addValue(Recorder& recorder, const Node& node, List<Value> operands = {}) {
  return recorder.handleOf(recorder.add(node, recorder.stepsOf(operands)));
}

Value addTest(Recorder& recorder, Op op, StateMask flags, List<Value> operands) {
  return recorder.attempt(infoOf(op).name, [&](Recorder&) {
    if (flags == 0 || flags > kAllStateBits) {
      throw Misuse{fmt::format("{:#x} is no set of GC flags", flags)};
    }
    return addValue(recorder, {.op = op, .immediate = flags}, operands);
  });
}

template <typename Named>
Value addAddress(Recorder& recorder, Op op, Named named) {
  return recorder.attempt("address", [&](Recorder&) {
    return addValue(recorder, {.op = op, .immediate = indexOf(recorder.module().idOf(named))});
  });
}

}  // namespace

Builder::Builder(Module& module, Function function)
    : recorder_(std::make_unique<Recorder>(Internals::stateOf(module), function)) {}

Builder::~Builder() = default;

absl::Status Builder::finish() { return recorder_->finish(); }

absl::Status Builder::status() const { return recorder_->status(); }

Block Builder::newBlock(List<Type> parameters, std::string_view name) {
  return recorder_->attempt("newBlock", [&](Recorder& recorder) {
    return recorder.handleOf(recorder.addBlock(parameters, name));
  });
}

void Builder::switchTo(Block block) {
  recorder_->attempt("switchTo",
                     [&](Recorder& recorder) { recorder.switchTo(recorder.blockOf(block)); });
}

Block Builder::currentBlock() const {
  return recorder_->status().ok() ? recorder_->handleOf(recorder_->current()) : Block{};
}

bool Builder::isTerminated() const { return recorder_->isTerminated(); }

Value Builder::parameter(size_t index) {
  return recorder_->attempt("parameter", [&](Recorder& recorder) {
    return recorder.handleOf(recorder.parameter(weir::Function::kEntry, index));
  });
}

Value Builder::parameter(Block block, size_t index) {
  return recorder_->attempt("parameter", [&](Recorder& recorder) {
    return recorder.handleOf(recorder.parameter(recorder.blockOf(block), index));
  });
}

void Builder::setLine(uint32_t line) { recorder_->setLine(line); }

Type Builder::typeOf(Value value) const {
  return recorder_->owns(value) ? recorder_->typeOf(recorder_->stepOf(value)) : Type::Void;
}

Variable Builder::newVariable(Type type) {
  return recorder_->attempt("newVariable",
                            [&](Recorder& recorder) { return recorder.addVariable(type); });
}

Value Builder::get(Variable variable) {
  return recorder_->attempt(
      "get", [&](Recorder& recorder) { return recorder.handleOf(recorder.read(variable)); });
}

void Builder::set(Variable variable, Value value) {
  recorder_->attempt("set",
                     [&](Recorder& recorder) { recorder.write(variable, recorder.stepOf(value)); });
}

Value Builder::constant(Type type, int64_t bits) {
  return recorder_->attempt("const", [&](Recorder& recorder) {
    requireType(type, kValueTypes, "a constant");
    if (isReference(type) && bits != 0) {
      throw Misuse{"the collector could not update it; keep the object in a constant global"};
    }
    return recorder.handleOf(recorder.constant(type, bits));
  });
}

Value Builder::emit(Op op, List<Value> operands, Checks checks) {
  return emitAs(Form::Plain, *recorder_, op, operands, checks,
                [&](Node& node, const Recorder::Operands& steps) {
                  if (steps.empty() || !isFloat(recorder_->typeOf(steps[0]))) return;
                  if (op == Op::Div) node.op = Op::FloatDiv;
                  if (op == Op::Rem) node.op = Op::FloatRem;
                });
}

Value Builder::emit(Op op, Type type, List<Value> operands, Checks checks) {
  return emitAs(Form::Typed, *recorder_, op, operands, checks,
                [&](Node& node, const Recorder::Operands&) { setSuffix(node, type); });
}

Value Builder::emit(Op op, Field field, List<Value> operands, Checks checks) {
  return emitAs(Form::Field, *recorder_, op, operands, checks,
                [&](Node& node, const Recorder::Operands&) {
                  const FieldId id = recorder_->module().idOf(field);
                  node.immediate = indexOf(id);
                  node.storage = recorder_->module().module[id].type;
                });
}

Value Builder::emit(Op op, Struct type, List<Value> operands) {
  return emitAs(Form::Struct, *recorder_, op, operands, Checks::On,
                [&](Node& node, const Recorder::Operands&) {
                  node.immediate = indexOf(recorder_->module().idOf(type));
                });
}

Value Builder::emitRaw(Op op, Type type, const Address& address, List<Value> operands) {
  const auto complete = [&](Node& node, Recorder::Operands& steps) {
    setSuffix(node, type);
    if (const uint32_t count = node.rawIndexPosition() - 1; steps.size() != count) {
      throw Misuse{fmt::format("it takes {} operand{} after its address, not {}", count,
                               count == 1 ? "" : "s", steps.size())};
    }
    node.immediate = address.offset;
    steps.insert(steps.begin(), recorder_->stepOf(address.base));
    if (!address.index) return;
    if (!std::has_single_bit(address.scale) || address.scale > 8) {
      throw Misuse{fmt::format("a scale is 1, 2, 4 or 8, not {}", address.scale)};
    }
    node.variant = static_cast<uint8_t>(std::countr_zero(address.scale));
    steps.push_back(recorder_->stepOf(address.index));
  };
  return emitAs(Form::Raw, *recorder_, op, operands, Checks::On, complete);
}

Value Builder::compare(Condition condition, Value left, Value right) {
  return recorder_->attempt("cmp", [&](Recorder& recorder) {
    const auto variant = static_cast<uint8_t>(condition);
    if (variant >= kConditionNames.size()) throw Misuse{"there is no such condition"};
    return addValue(recorder, {.op = Op::Cmp, .variant = variant}, {left, right});
  });
}

Value Builder::loadGlobal(Global global) {
  return recorder_->attempt("load_global", [&](Recorder& recorder) {
    const SymbolId id = recorder.module().idOf(global);
    const Symbol& symbol = recorder.module().module[id];
    const Op op = symbol.kind == Symbol::Kind::Constant ? Op::LoadConstant : Op::LoadGlobal;
    return addValue(recorder, {.op = op, .storage = symbol.type, .immediate = indexOf(id)});
  });
}

void Builder::storeGlobal(Global global, Value value) {
  recorder_->attempt("store_global", [&](Recorder& recorder) {
    const SymbolId id = recorder.module().idOf(global);
    const Symbol& symbol = recorder.module().module[id];
    if (symbol.kind == Symbol::Kind::Constant) {
      throw Misuse{fmt::format("@{} is constant", symbol.name)};
    }
    addValue(recorder, {.op = Op::StoreGlobal, .storage = symbol.type, .immediate = indexOf(id)},
             {value});
  });
}

Value Builder::address(Function function) {
  return addAddress(*recorder_, Op::FunctionAddress, function);
}

Value Builder::address(Extern function) {
  return addAddress(*recorder_, Op::SymbolAddress, function);
}

Value Builder::address(Global global) { return addAddress(*recorder_, Op::SymbolAddress, global); }

Value Builder::gcFlag(StateMask flag) { return addTest(*recorder_, Op::GcFlag, flag, {}); }

Value Builder::gcTest(Value state, StateMask flags) {
  return addTest(*recorder_, Op::GcTest, flags, {state});
}

Value Builder::gcCall(std::string_view entry, List<Value> arguments) {
  return recorder_->attempt("gc.call", [&](Recorder& recorder) {
    const GcModel& model = *recorder.module().model;
    const auto found = std::ranges::find(model.entries, entry, &RuntimeEntry::name);
    if (found == model.entries.end()) {
      throw Misuse{fmt::format("GC model '{}' has no runtime entry '{}'", model.name, entry)};
    }
    return addValue(recorder, {.op = Op::GcCall, .immediate = found - model.entries.begin()},
                    arguments);
  });
}

}  // namespace weir::jit
