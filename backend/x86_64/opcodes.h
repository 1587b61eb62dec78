#pragma once

#include "backend/machine_function.h"

namespace weir::backend::x86_64 {

/// Instructions have three addresses here; the emitter adds a move where the result's register is
/// not the first operand's. A "source" is a register, a slot, an immediate or a memory operand.
enum class Opcode : uint8_t {
  // def, use, source; on floats too, where that makes sense.
  Add = kFirstTargetOpcode,
  AddWithFlags,  // Never becomes a `lea`.
  Sub,
  Mul,
  And,
  Or,
  Xor,
  FloatDiv,
  Min,  // Of floats.
  Max,
  // def, use, then an immediate or a count, which is in rcx without BMI2.
  Shl,
  Shr,
  Sar,
  Rotr,  // Its count is always in rcx.
  // def, the left operand in rax, the right one.
  Div,
  Rem,
  UDiv,  // Either result, by the register of the def.
  MulHigh,
  UMulHigh,
  // def, source.
  Neg,
  Abs,  // Of a float.
  Sqrt,
  Bswap,
  SignExtend,  // From `type` to 64 bits.
  Load,        // `type` is that of the source.
  Lea,
  Bitcast,
  // def, use, and temporaries on a processor that lacks the instruction.
  Clz,
  Ctz,
  Popcount,
  Round,  // `condition` is a Rounding.
  // def, use; `immediate` is the Type converted from.
  Convert,
  // def, use, and the heap's base if it has one. The use is a late one if null needs care.
  Encode,
  Decode,
  // A use or an immediate, then memory.
  Store,
  ShortFill,     // Likewise, over `byteCount` bytes. The immediate is repeated over 64 bits.
  MaskedFill,    // value, count, two temporaries, memory. Keeps all other registers.
  Exchange,      // def, use, memory.
  ExchangeAdd,   // Likewise.
  Update,        // A use or an immediate, then memory. `condition` is the Op to apply.
  UpdateInLoop,  // def in rax, a temporary, use, memory. `condition` likewise.
  Fence,
  CompareExchange,  // expected in rax, value, memory. Sets the flags.
  // use and source, or memory and immediate. Set the flags.
  Compare,
  Test,
  // Read the flags.
  Set,     // def.
  Select,  // def, the value if true, the value if false.
};

/// As `roundsd` numbers them.
enum class Rounding : uint8_t { Nearest, Down, Up };

/// The hardware's condition codes, and two for floats that also test the parity flag. The low bit
/// negates.
enum ConditionCode : uint8_t {
  kOverflow = 0,
  kNoOverflow = 1,
  kBelow = 2,
  kAboveOrEqual = 3,
  kEqual = 4,
  kNotEqual = 5,
  kBelowOrEqual = 6,
  kAbove = 7,
  kParity = 10,
  kLess = 12,
  kGreaterOrEqual = 13,
  kLessOrEqual = 14,
  kGreater = 15,
  kFloatEqual = 16,
  kFloatNotEqual = 17,
  kAlways = 18,
};

}  // namespace weir::backend::x86_64
