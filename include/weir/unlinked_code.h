// Machine code as data: for code memory of your own, and for a frame walker of your own.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/export.h"

namespace weir::jit {

/// A word that holds a live reference.
struct Root {
  /// A general register, by its hardware number. Without one, the word is on the stack.
  std::optional<uint8_t> reg{};
  int32_t offset = 0;  // From the frame's base: the stack pointer before the function was called.
  bool isNarrow = false;  // It is encoded as in the heap.
};

/// A frame that waits for a call at which objects may move.
struct StackMap {
  uint32_t returnOffset = 0;  // From the start of the function.
  uint32_t frameSize = 0;     // From the stack pointer at that place up to the frame's base.
  uint32_t line = 0;
  std::vector<Root> roots{};
};

/// Instructions that are completed once the code has an address. docs/calls.md has their forms.
struct Relocation {
  enum class Kind : uint8_t { Call, Address };
  /// Where the name comes from.
  enum class Origin : uint8_t {
    Defined,   // A function of the same module.
    Declared,  // An extern or a global.
    Supplied,  // A stub or a routine of the engine's.
  };

  uint32_t end = 0;  // The offset after the instructions.
  Kind kind = Kind::Call;
  Origin origin = Origin::Defined;
  std::string name{};
};

struct UnlinkedFunction {
  std::string name;
  std::vector<uint8_t> bytes;
  std::vector<Relocation> relocations;
  std::vector<StackMap> stackMaps;  // In the order of their offsets.
};

struct UnlinkedState;

/// The code of a module, before Engine::link gives it an address.
class WEIR_API UnlinkedCode {
 public:
  static constexpr size_t kAlignment = 64;

  UnlinkedCode(const UnlinkedCode&) = default;
  UnlinkedCode& operator=(const UnlinkedCode&) = default;
  ~UnlinkedCode() = default;

  /// The bytes that Engine::link needs.
  size_t size() const;
  std::vector<UnlinkedFunction> functions() const;

 private:
  friend struct Internals;
  explicit UnlinkedCode(std::shared_ptr<const UnlinkedState> state) : state_(std::move(state)) {}

  std::shared_ptr<const UnlinkedState> state_;
};

}  // namespace weir::jit
