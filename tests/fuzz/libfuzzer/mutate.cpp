#include "tests/fuzz/libfuzzer/mutate.h"

#include <random>
#include <string_view>
#include <vector>

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include "ir/text/name.h"
#include "weir/opcodes.h"

namespace weir::fuzz {
namespace {

constexpr std::string_view kCorners[] = {
    "0",    "1",    "-1",         "2",          "7",           "31",
    "64",   "255",  "4096",       "65536",      "0x7fffffff",  "-0x80000000",
    "null", "true", "0x7ffffff8", "0xffffffff", "0x100000000", "0x8000000000000000"};

class Mutator {
 public:
  Mutator(std::string text, uint32_t seed) : text_(std::move(text)), random_(seed) {
    for (size_t start = 0, end = 0; start < text_.size(); start = end + 1) {
      end = std::min(text_.find('\n', start), text_.size());
      lines_.push_back(std::string_view(text_).substr(start, end + 1 - start));
    }
    for (size_t start = 0, end = 0; start < text_.size(); start = end) {
      for (end = start + 1; isWordPart(text_[start]) && isWordPart(text_[end]);) ++end;
      if (isWordPart(text_[start]))
        words_.push_back(std::string_view(text_).substr(start, end - start));
    }
  }

  std::string run() {
    if (words_.empty()) return text_;
    switch (below(8)) {
      case 0: return replace(any(lines_), "");
      case 1: return insertLine(withoutResult(any(lines_)));
      case 2: return insertLine(newInstruction());
      case 3: return moveLine();
      default: return replaceWord();
    }
  }

 private:
  static bool isWordPart(char c) {
    return text::isNameCharacter(c) || c == '%' || c == '@' || c == '-';
  }
  size_t below(size_t count) { return random_() % count; }
  template <typename Items>
  auto any(const Items& items) -> decltype(items[0]) {
    return items[below(std::size(items))];
  }

  std::string replace(std::string_view part, std::string_view replacement) const {
    return std::string(text_).replace(part.data() - text_.data(), part.size(), replacement);
  }
  std::string insertLine(std::string_view line) { return replace(any(lines_).substr(0, 0), line); }
  static std::string_view withoutResult(std::string_view line) {
    return line.substr(line.find('=') + 1);
  }

  std::string moveLine() {
    const std::string_view line = any(lines_);
    const size_t to = any(lines_).data() - text_.data();
    const bool isLater = to > static_cast<size_t>(line.data() - text_.data());
    return replace(line, "").insert(isLater ? to - line.size() : to, line);
  }

  /// Of a few words, the nearest to `model` that looks like it: a value, a field, a label.
  std::string_view similarTo(std::string_view model) {
    const auto kindOf = [](std::string_view word) {
      if (!llvm::isAlpha(word[0])) return word[0];
      return llvm::isUpper(word[0]) ? 'A' : 'a';
    };
    std::string_view best = model;
    auto distance = static_cast<ptrdiff_t>(text_.size());
    for (size_t tries = 1 + below(64); tries > 0; --tries) {
      const std::string_view word = any(words_);
      if (word == model || kindOf(word) != kindOf(model)) continue;
      if (std::abs(word.data() - model.data()) >= distance) continue;
      distance = std::abs(word.data() - model.data());
      best = word;
    }
    return best;
  }

  std::string_view anyType() { return typeName(static_cast<Type>(below(kTypeCount))); }

  std::string anyOpcode() {
    const OpInfo& row = any(kOpTable);
    return row.suffix == Suffix::None ? std::string(row.name)
                                      : fmt::format("{}.{}", row.name, anyType());
  }

  std::string newInstruction() {
    std::string line = anyOpcode();
    for (size_t i = 0, count = below(4); i < count; ++i) {
      line.append(i == 0 ? " " : ", ").append(below(2) == 0 ? any(kCorners) : any(words_));
    }
    return line + '\n';
  }

  std::string replaceWord() {
    const std::string_view word = any(words_);
    if (llvm::isDigit(word.back()) && !llvm::isAlpha(word[0]) && word[0] != '%') {
      return replace(word, any(kCorners));
    }
    if (below(4) != 0) return replace(word, similarTo(word));
    if (word[0] == '%') return replace(word, any(kCorners));
    const std::string_view suffix = word.substr(word.rfind('.') + 1);
    return typeNamed(suffix) ? replace(suffix, anyType()) : replace(word, anyOpcode());
  }

  std::string text_;
  std::mt19937 random_;
  std::vector<std::string_view> lines_;
  std::vector<std::string_view> words_;
};

}  // namespace

std::string mutate(std::string text, uint32_t seed) { return Mutator(std::move(text), seed).run(); }

}  // namespace weir::fuzz
