#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>

namespace weir::backend {

enum class RegisterClass : uint8_t { General, Float };

/// General registers are 0 to 31 and float registers 32 to 63, each in the hardware's order.
enum class Register : uint8_t { None = 64 };
inline constexpr unsigned kRegisterCount = 64;
inline constexpr unsigned kRegistersPerClass = 32;

constexpr Register generalRegister(unsigned number) { return static_cast<Register>(number); }
constexpr Register floatRegister(unsigned number) {
  return static_cast<Register>(kRegistersPerClass + number);
}
constexpr unsigned indexOf(Register reg) { return static_cast<unsigned>(reg); }
constexpr unsigned hardwareNumber(Register reg) { return indexOf(reg) % kRegistersPerClass; }
constexpr RegisterClass classOf(Register reg) {
  return indexOf(reg) < kRegistersPerClass ? RegisterClass::General : RegisterClass::Float;
}

class RegisterSet {
 public:
  constexpr RegisterSet() = default;
  constexpr explicit RegisterSet(uint64_t bits) : bits_(bits) {}
  constexpr RegisterSet(std::initializer_list<Register> registers) {
    for (const Register reg : registers) add(reg);
  }
  static constexpr RegisterSet of(RegisterClass kind) {
    return RegisterSet(uint64_t{UINT32_MAX} << (kind == RegisterClass::Float ? 32 : 0));
  }

  constexpr bool empty() const { return bits_ == 0; }
  constexpr int size() const { return std::popcount(bits_); }
  constexpr bool contains(Register reg) const {
    return reg != Register::None && ((bits_ >> indexOf(reg)) & 1U) != 0;
  }
  /// None if the set is empty.
  constexpr Register first() const { return static_cast<Register>(std::countr_zero(bits_)); }
  constexpr void add(Register reg) { bits_ |= uint64_t{1} << indexOf(reg); }
  constexpr void remove(Register reg) { bits_ &= ~(uint64_t{1} << indexOf(reg)); }

  constexpr RegisterSet operator|(RegisterSet other) const {
    return RegisterSet(bits_ | other.bits_);
  }
  constexpr RegisterSet operator&(RegisterSet other) const {
    return RegisterSet(bits_ & other.bits_);
  }
  constexpr RegisterSet operator-(RegisterSet other) const {
    return RegisterSet(bits_ & ~other.bits_);
  }

  struct Iterator {
    uint64_t rest;
    Register operator*() const { return RegisterSet(rest).first(); }
    void operator++() { rest &= rest - 1; }
    bool operator==(const Iterator&) const = default;
  };
  Iterator begin() const { return {bits_}; }
  static Iterator end() { return {0}; }

 private:
  uint64_t bits_ = 0;
};

/// All that the register allocator knows of a target.
struct RegisterFacts {
  RegisterSet allocatable;
  RegisterSet calleeSaved;
  /// Never allocated. It can hold a value of either class while a cycle of moves is broken.
  Register scratch;
};

}  // namespace weir::backend
