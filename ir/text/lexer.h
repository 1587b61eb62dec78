#pragma once

#include <cstdint>
#include <forward_list>
#include <string>
#include <string_view>
#include <vector>

#include "ir/limits.h"
#include "ir/name_table.h"
#include "ir/suggestion.h"
#include "weir/model_description.h"

namespace weir::text {

enum class TokenKind : uint8_t { Word, Value, Global, Number, Punctuation, Newline, End };

struct Token {
  std::string_view text;  // As written, with a leading % or @ and any quotes.
  uint32_t line;
  TokenKind kind;
  bool hasQuotes;

  bool is(char punctuation) const {
    return kind == TokenKind::Punctuation && text[0] == punctuation;
  }
  bool isWord(std::string_view word) const { return kind == TokenKind::Word && text == word; }
  std::string_view withoutSigil() const {
    return text.substr(kind == TokenKind::Value || kind == TokenKind::Global ? 1 : 0);
  }
};

/// Thrown inside the parser, and turned into a diagnostic at its boundary.
struct SyntaxError {
  std::string_view where;  // Points into the source.
  std::string message;
};

[[noreturn]] void fail(const Token& token, std::string message);
/// Fails with "more than `limit` `what`".
[[noreturn]] void failPastLimit(std::string_view where, size_t limit, std::string_view what);

std::string_view withoutByteOrderMark(std::string_view source);

/// `file:line:column: error: ...`, followed by the line and a caret.
std::string diagnostic(std::string_view source, std::string_view fileName,
                       const SyntaxError& error);

/// A position in the tokens of one source. Line ends count only outside ( ) and [ ].
class TokenStream {
 public:
  /// With `constants`, which must outlive this, a word that starts with `$` is a number.
  explicit TokenStream(std::string_view source, const ModelConstants* constants = nullptr);

  /// Whether the source is a GC model, or its bodies.
  bool isModel() const { return constants_ != nullptr; }

  size_t position() const { return position_; }
  void seek(size_t position) { position_ = position; }

  const Token& peek() const { return tokens_[position_]; }
  const Token& peekSecond() const { return tokens_[std::min(position_ + 1, tokens_.size() - 1)]; }
  const Token& at(size_t position) const { return tokens_[position]; }
  const Token& take() { return tokens_[peek().kind == TokenKind::End ? position_ : position_++]; }

  bool accept(char punctuation) { return skipIf(peek().is(punctuation)); }
  bool acceptWord(std::string_view word) { return skipIf(peek().isWord(word)); }
  void expect(char punctuation);
  const Token& expect(TokenKind kind, std::string_view what) {
    if (peek().kind != kind) unexpected(what);
    return take();
  }
  [[noreturn]] void unexpected(std::string_view wanted, std::string_view suggestion = {}) const;

  /// Takes one of the words in a table of names.
  template <typename Enum, typename Names>
  Enum expectOneOf(const Names& names, std::string_view what) {
    const std::optional<Enum> found = findIn<Enum>(names, peek().text);
    if (!found) unexpectedWord(what, {names.begin(), names.end()});
    take();
    return *found;
  }

  bool atLineEnd() const {
    return peek().kind == TokenKind::Newline || peek().kind == TokenKind::End || peek().is('}');
  }
  void skipNewlines() {
    while (skipIf(peek().kind == TokenKind::Newline)) {
    }
  }

  /// The name that a token, or a part of it, spells. It lives as long as this.
  std::string_view nameOf(const Token& token) { return nameOf(token, token.withoutSigil()); }
  std::string_view nameOf(const Token& token, std::string_view part) {
    return token.hasQuotes ? unquote(part) : part;
  }
  /// The value of a literal token; fails if it is not of that type.
  int64_t valueOf(const Token& literal, Type type) const;

  /// Reads `(item, ...)`, or the same in square brackets.
  template <typename ReadItem>
  void list(ReadItem readItem, char open = '(', size_t limit = limits::kListItems) {
    const char close = open == '(' ? ')' : ']';
    expect(open);
    if (accept(close)) return;
    size_t count = 0;
    do {
      if (++count > limit) failPastLimit(peek().text, limit, "items in this list");
      readItem();
    } while (accept(','));
    if (!accept(close)) unexpected(open == '(' ? "',' or ')'" : "',' or ']'");
  }

 private:
  bool skipIf(bool condition) {
    position_ += condition ? 1 : 0;
    return condition;
  }
  std::string_view unquote(std::string_view spelling);
  [[noreturn]] void unexpectedWord(std::string_view what,
                                   const std::vector<std::string_view>& choices) const;

  std::vector<Token> tokens_;
  size_t position_ = 0;
  const ModelConstants* constants_;
  std::forward_list<std::string> unquoted_;
};

}  // namespace weir::text
