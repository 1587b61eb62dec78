#pragma once

#include <string_view>

#include "examples/jvm/translate/emitter.h"

namespace weir::jvm {

/// A call that a substitute stands in for.
struct Call {
  Value operator[](size_t index) const { return arguments[index].value; }

  Method& method;
  Operands arguments;
  bool isOutOfLine = false;  // If so, the substitute is the whole of its function.
};

/// Where a substitute may take the place of a call. Elsewhere it is called like any method.
enum class Placement : uint8_t {
  Anywhere,
  OutsideTry,  // It relies on traps, which no handler of the same function would see.
  Nowhere,
};

/// What runs in place of a method's bytecode or native code. Its class is not initialised for it.
struct Substitute {
  std::string_view prefix;  // Of the symbols of the methods that it is for.
  Value (*emit)(Emitter&, const Call&);
  Placement placement = Placement::Anywhere;
};

const Substitute* findSubstitute(const Method& method);

}  // namespace weir::jvm
