#include "ir/graph/signature.h"

#include <fmt/format.h>

#include "ir/graph/gc_model.h"
#include "ir/name_table.h"

namespace weir {
namespace {

/// A list of one type that outlives its caller.
llvm::ArrayRef<Type> listOf(Type type) {
  static constexpr auto kAll = [] {
    std::array<Type, kTypeCount> all{};
    for (unsigned i = 0; i < kTypeCount; ++i) all[i] = static_cast<Type>(i);
    return all;
  }();
  return type == Type::Void ? llvm::ArrayRef<Type>() : kAll[static_cast<size_t>(type)];
}

bool canConvert(Op op, Type from, Type to) {
  if (from == to) return false;
  if (op == Op::UConvert) return isFloat(from) != isFloat(to);
  if (op == Op::Convert) return isFloat(from) || isFloat(to);
  if (op == Op::Bitcast) return sizeShift(from, 0) == sizeShift(to, 0);
  return true;
}

}  // namespace

std::string describe(TypeSet types) {
  llvm::SmallVector<std::string_view, kTypeCount> names;
  for (unsigned i = 0; i < kTypeCount; ++i) {
    if (types.contains(static_cast<Type>(i))) names.push_back(typeName(static_cast<Type>(i)));
  }
  const std::string_view last = names.pop_back_val();
  return names.empty() ? std::string(last) : fmt::format("{} or {}", fmt::join(names, ", "), last);
}

Signature::Signature(const Module& module, const Function& function, const Node& node)
    : info_(infoOf(node.op)), node_(node) {
  const GcModel& model = module.model();
  if (node.op == Op::Return) {
    declared_ = listOf(function.resultType());
  } else if (node.op == Op::GcCall) {
    declared_ = model.entryOf(node).parameterTypes;
    declaredResult_ = model.entryOf(node).resultType;
  } else if (node.op == Op::CallExtern) {
    declared_ = module[node.symbol()].parameterTypes;
    declaredResult_ = module[node.symbol()].type;
  } else if (node.op == Op::Call || node.op == Op::Barrier) {
    const Function& callee =
        node.op == Op::Call ? module[node.callee()] : model.bodies[model.barrierOf(node).body];
    declared_ = callee.parameterTypes();
    declaredResult_ = callee.resultType();
  }
}

Type Signature::genericType(llvm::ArrayRef<Type> operands) const {
  for (size_t i = 0; i < operands.size(); ++i) {
    if ((letter(i) == 'T' || letter(i) == 'O') && operands[i] != Type::Void) return operands[i];
  }
  return Type::Void;
}

Type Signature::typeOfLetter(char code, Type generic) const {
  switch (code) {
    case 'T': return generic;
    case 'O': return generic == Type::Ptr ? Type::I64 : generic;
    case 'V': return loadedType(node_.storage);
    case 'X': return node_.type;
    case '*': return declaredResult_;
    case 'b': return Type::Bool;
    case 'c':
    case 'i': return Type::I32;
    case 'x':
    case 'l': return Type::I64;
    case 'r': return Type::Ref;
    case 'n': return Type::Narrow;
    case 'p': return Type::Ptr;
    default: return Type::Void;
  }
}

Type Signature::literalType(size_t operand, Type generic) const {
  if (operand >= fixedCount()) return Type::Void;
  return isDeclared() ? declared_[operand] : typeOfLetter(letter(operand), generic);
}

Type Signature::resultType(Type generic) const { return typeOfLetter(info_.result, generic); }

TypeSet Signature::accepted(size_t operand, Type generic) const {
  if (operand >= fixedCount()) return kValueTypes;
  const char code = letter(operand);
  if (code == 'c') return kIntegers;
  if (code == 'B') return {Type::Ref, Type::Ptr};
  if (code == 'T' && !info_.generic.contains(generic)) return info_.generic;
  return {literalType(operand, generic)};
}

std::optional<TypeError> Signature::checkCount(size_t count) const {
  const size_t most = fixedCount();
  const size_t least = info_.operands.ends_with('x') ? most - 1 : most;
  if (count >= least && (count <= most || takesMore())) return std::nullopt;
  return TypeError{TypeError::kWholeNode,
                   fmt::format("'{}' takes {} operand{} here, not {}", info_.name, least,
                               least == 1 ? "" : "s", count)};
}

std::optional<TypeError> Signature::checkVariant(Type generic) const {
  const auto fail = [](std::string message) {
    return TypeError{TypeError::kWholeNode, std::move(message)};
  };
  if (info_.suffix == Suffix::Result || node_.storage != Type::Void) {
    const Type type = info_.suffix == Suffix::Result ? node_.type : node_.storage;
    if (!info_.suffixTypes.contains(type)) {
      return fail(fmt::format("'{}' works on {}, not {}", info_.name, describe(info_.suffixTypes),
                              typeName(type)));
    }
    if (generic != Type::Void && !canConvert(node_.op, generic, type)) {
      return fail(fmt::format("'{}' cannot turn {} into {}", info_.name, typeName(generic),
                              typeName(type)));
    }
  }
  if (node_.op == Op::Cmp && !isEquality(node_.condition())) {
    const TypeSet ordered =
        isUnsigned(node_.condition()) ? kIntegers | TypeSet{Type::Ptr} : kNumbers;
    if (!ordered.contains(generic)) {
      return fail(fmt::format("'cmp.{}' compares {}, not {}",
                              nameIn(kConditionNames, node_.condition()), describe(ordered),
                              typeName(generic)));
    }
  }
  if (node_.isUnzeroed() && node_.storage == Type::Ref) {
    return fail("an array of references cannot be unzeroed, as the collector reads it");
  }
  if (node_.op == Op::GcFlag && !std::has_single_bit(node_.mask())) {
    return fail("'gc.flag' reads exactly one flag");
  }
  return std::nullopt;
}

std::optional<TypeError> Signature::check(llvm::ArrayRef<Type> operands) const {
  if (auto error = checkCount(operands.size())) return error;
  const Type generic = genericType(operands);
  for (size_t i = 0; i < operands.size(); ++i) {
    const TypeSet types = accepted(i, generic);
    if (!types.contains(operands[i])) {
      return TypeError{
          i, fmt::format("expected {}, found {}", describe(types), typeName(operands[i]))};
    }
  }
  return checkVariant(generic);
}

}  // namespace weir
