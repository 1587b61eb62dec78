// How names are spelt. One that holds other bytes than the plain ones is quoted.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace weir::text {

inline bool isNameCharacter(char c) {
  static constexpr auto kIsPlain = [] {
    std::array<bool, 256> table{};
    for (const char plain : std::string_view("abcdefghijklmnopqrstuvwxyz0123456789_.$"
                                             "ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
      table[plain] = true;
    }
    return table;
  }();
  return kIsPlain[static_cast<unsigned char>(c)];
}

enum class NamePlace : uint8_t {
  AfterSigil,  // After % or @.
  Word,        // On its own, where a leading digit would make it a number.
  Field,       // The same, but a '.' would make a part of it the struct's name.
};

bool needsQuotes(std::string_view name, NamePlace place);
void appendName(std::string& out, std::string_view name, NamePlace place);
std::string spelling(std::string_view name, NamePlace place);

/// The name that a spelling stands for. The lexer has checked its escapes.
std::string unquoted(std::string_view spelling);

/// The position of the last '.' outside quotes, or npos.
size_t lastPlainDot(std::string_view spelling);

}  // namespace weir::text
