// C functions whose signatures are known only at run time.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "weir/ref_encoding.h"
#include "weir/types.h"

namespace weir::interp {

/// Values of these types cross as registers hold them: zero-extended, floats as their bits.
struct CSignature {
  std::span<const Type> parameters;
  Type result;
  RefEncoding refs;  // Gives the width of a `narrow`.
};

uint64_t callC(const void* function, const CSignature& signature,
               std::span<const uint64_t> arguments);

/// A C function that lives as long as this object, and runs `body`, which must not throw.
class CFunction {
 public:
  using Body = std::function<uint64_t(std::span<const uint64_t> arguments)>;

  CFunction(const CSignature& signature, Body body);
  CFunction(const CFunction&) = delete;
  CFunction& operator=(const CFunction&) = delete;
  ~CFunction();

  const void* address() const;

 private:
  struct Closure;
  std::unique_ptr<Closure> closure_;
};

}  // namespace weir::interp
