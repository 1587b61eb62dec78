#pragma once

#include "backend/machine_function.h"

namespace weir::backend::aarch64 {

/// A "flexible" operand is an immediate, or a register that a Modifier in `condition` shifts or
/// extends by `indexShift`. For a memory operand the emitter adds an instruction
/// where no addressing mode fits.
enum class Opcode : uint8_t {
  // def, use, flexible. Add and Sub take floats too.
  Add = kFirstTargetOpcode,
  Sub,
  AddWithFlags,
  SubWithFlags,
  And,
  AndNot,
  Or,
  Xor,
  // def, use, use.
  Mul,
  MulWithFlags,  // They say "not equal" if it overflows.
  MulHigh,
  UMulHigh,
  Div,
  Rem,
  UDiv,
  URem,
  Min,  // Of floats.
  Max,
  // def, use, use, and what the product is added to or taken from.
  MulAdd,
  MulSub,
  // def, use, then an immediate or a use.
  Shl,
  Shr,
  Sar,
  Rotr,
  // def, use.
  ExtractBits,  // `immediate` of them, from bit `indexShift`.
  Neg,
  Not,
  SignExtend,  // From `immediate` bits.
  Clz,
  Ctz,
  Popcount,
  Bswap,
  Abs,  // Of a float.
  Sqrt,
  Floor,
  Ceil,
  Nearest,
  Bitcast,
  Convert,  // `immediate` is the Type converted from.
  // def, use, and the heap's base if it has one; `immediate` then says whether null needs care.
  Encode,
  Decode,
  // One or two defs, then memory. `type` is that of the memory.
  Load,
  LoadSigned,  // From 32 bits to 64.
  LoadPair,
  // One or two uses, then memory.
  Store,
  StorePair,
  Exchange,  // def, use, memory.
  Update,    // Likewise, with a temporary unless there is LSE. `condition` is the Op to apply.
  CompareExchange,  // expected, value, memory. Sets the flags.
  ShortFill,        // A use or an immediate, repeated over `byteCount` bytes of memory.
  Address,          // def, memory.
  OrderStores,
  OrderLoads,
  OrderAll,
  // use, flexible. Set the flags.
  Compare,
  Test,
  // Read the flags.
  Set,     // def.
  Select,  // def, the value if true, the value if false.
};

enum class Modifier : uint8_t { Shl, Shr, Sar, SignExtend };

/// The hardware's condition codes, then those with which a Branch or a TrapIf tests its own first
/// operand and needs no flags. The low bit negates, for floats too.
enum ConditionCode : uint8_t {
  kEqual = 0,
  kNotEqual = 1,
  kAboveOrEqual = 2,
  kBelow = 3,
  kNegative = 4,
  kOverflow = 6,
  kAbove = 8,
  kBelowOrEqual = 9,
  kGreaterOrEqual = 10,
  kLess = 11,
  kGreater = 12,
  kLessOrEqual = 13,
  kIsZero = 16,
  kIsNotZero = 17,
  kBitIsClear = 18,  // The bit is `indexShift`.
  kBitIsSet = 19,
};

}  // namespace weir::backend::aarch64
