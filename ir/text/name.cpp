#include "ir/text/name.h"

#include <algorithm>
#include <iterator>

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

namespace weir::text {

bool needsQuotes(std::string_view name, NamePlace place) {
  return name.empty() || !std::ranges::all_of(name, isNameCharacter) ||
         (place != NamePlace::AfterSigil && llvm::isDigit(name[0])) ||
         (place == NamePlace::Field && name.find('.') != std::string_view::npos);
}

void appendName(std::string& out, std::string_view name, NamePlace place) {
  if (!needsQuotes(name, place)) {
    out += name;
    return;
  }
  out += '"';
  for (const char c : name) {
    if (c == '"' || c == '\\') out += '\\';
    if (llvm::isPrint(c)) {
      out += c;
    } else {
      fmt::format_to(std::back_inserter(out), "\\x{:02x}", static_cast<unsigned char>(c));
    }
  }
  out += '"';
}

std::string spelling(std::string_view name, NamePlace place) {
  std::string out;
  appendName(out, name, place);
  return out;
}

std::string unquoted(std::string_view spelling) {
  std::string name;
  for (size_t at = 0; at < spelling.size(); ++at) {
    if (spelling[at] == '"') continue;
    if (spelling[at] == '\\' && spelling[++at] == 'x') {
      name += static_cast<char>(llvm::hexFromNibbles(spelling[at + 1], spelling[at + 2]));
      at += 2;
    } else {
      name += spelling[at];
    }
  }
  return name;
}

size_t lastPlainDot(std::string_view spelling) {
  size_t dot = std::string_view::npos;
  bool inQuotes = false;
  for (size_t at = 0; at < spelling.size(); ++at) {
    if (spelling[at] == '.' && !inQuotes) dot = at;
    if (spelling[at] == '"') inQuotes = !inQuotes;
    if (spelling[at] == '\\') ++at;
  }
  return dot;
}

}  // namespace weir::text
