#pragma once

#include <optional>
#include <string>

#include "ir/graph/module.h"

namespace weir {

struct TypeError {
  static constexpr size_t kWholeNode = SIZE_MAX;
  size_t operand;
  std::string message;
};

/// The typing rule of one node, from its row of the opcode table and what it names. It needs the
/// node's opcode, suffix and subject, but not its inputs. Not for phis.
class Signature {
 public:
  Signature(const Module& module, const Function& function, const Node& node);

  /// The type that every generic operand shares, from the first that is not Void.
  Type genericType(llvm::ArrayRef<Type> operands) const;
  /// The type that a literal takes as this operand, or Void if its place gives none.
  Type literalType(size_t operand, Type generic) const;
  Type resultType(Type generic) const;

  std::optional<TypeError> checkCount(size_t count) const;
  std::optional<TypeError> check(llvm::ArrayRef<Type> operands) const;

 private:
  char letter(size_t operand) const {
    return isDeclared() || operand >= fixedCount() ? '*' : info_.operands[operand];
  }
  /// Whether operands of any type may follow the fixed ones. The verifier checks their shape.
  bool takesMore() const {
    return node_.op == Op::Call || node_.op == Op::Exit ||
           (!isDeclared() && info_.operands.ends_with('*'));
  }
  size_t fixedCount() const {
    return isDeclared() ? declared_.size() : info_.operands.size() - (takesMore() ? 1 : 0);
  }
  bool isDeclared() const { return info_.operands == "*"; }
  Type typeOfLetter(char code, Type generic) const;
  TypeSet accepted(size_t operand, Type generic) const;
  std::optional<TypeError> checkVariant(Type generic) const;

  const OpInfo& info_;
  Node node_;
  llvm::ArrayRef<Type> declared_;
  Type declaredResult_ = Type::Void;
};

/// "i32", "i32 or i64", "i32, i64 or ptr"
std::string describe(TypeSet types);

}  // namespace weir
