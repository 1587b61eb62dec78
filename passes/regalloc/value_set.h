#pragma once

#include <cstdint>

#include "ir/graph/plain_vector.h"

namespace weir::regalloc {

/// A value's place in a set. Those that are live into some block come first, so a few words hold
/// all that is live into one.
enum class Bit : uint32_t {};

/// One word of a sparse set.
struct SetWord {
  uint32_t index;
  uint64_t bits;
};

/// A set of values, with a bit for each.
class ValueSet {
 public:
  static constexpr uint32_t kWordBits = 64;

  explicit ValueSet(size_t bitCount) : words_((bitCount / kWordBits) + 1) {}

  bool contains(Bit bit) const { return (words_[wordOf(bit)] & maskOf(bit)) != 0; }
  /// Which of `word`'s bits are in the set.
  uint64_t common(SetWord word) const { return words_[word.index] & word.bits; }

  void insertIf(bool isWanted, Bit bit) { words_[wordOf(bit)] |= maskOf(bit, isWanted); }
  void insert(SetWord word) { words_[word.index] |= word.bits; }
  void erase(Bit bit) { words_[wordOf(bit)] &= ~maskOf(bit); }
  void erase(SetWord word) { words_[word.index] &= ~word.bits; }

  /// Takes time in proportion to the two sparse sets.
  void replace(llvm::ArrayRef<SetWord> old, llvm::ArrayRef<SetWord> next) {
    for (const SetWord word : old) erase(word);
    for (const SetWord word : next) insert(word);
  }

 private:
  static uint32_t wordOf(Bit bit) { return static_cast<uint32_t>(bit) / kWordBits; }
  static uint64_t maskOf(Bit bit, bool isSet = true) {
    return static_cast<uint64_t>(isSet) << (static_cast<uint32_t>(bit) % kWordBits);
  }

  PlainVector<uint64_t, 256> words_;
};

}  // namespace weir::regalloc
