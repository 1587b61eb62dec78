#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weir::text {

enum class TokenKind : uint8_t { Word, Value, Global, Number, Punctuation, Newline, End };

struct Token {
  std::string_view text;  // Includes a leading % or @.
  uint32_t line;
  TokenKind kind;

  bool is(char punctuation) const {
    return kind == TokenKind::Punctuation && text[0] == punctuation;
  }
  bool isWord(std::string_view word) const { return kind == TokenKind::Word && text == word; }
  std::string_view name() const { return text.substr(1); }
};

/// Thrown inside the parser, and turned into a diagnostic at its boundary.
struct SyntaxError {
  std::string_view where;  // Points into the source.
  std::string message;
};

[[noreturn]] void fail(const Token& token, std::string message);

/// A position in the tokens of one source. Line ends count only outside parentheses.
class TokenStream {
 public:
  explicit TokenStream(std::string_view source);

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
  [[noreturn]] void unexpected(std::string_view wanted) const;

  bool atLineEnd() const {
    return peek().kind == TokenKind::Newline || peek().kind == TokenKind::End || peek().is('}');
  }
  void skipNewlines() {
    while (skipIf(peek().kind == TokenKind::Newline)) {
    }
  }

  /// Reads `(item, ...)`.
  template <typename ReadItem>
  void list(ReadItem readItem) {
    expect('(');
    if (accept(')')) return;
    do {
      readItem();
    } while (accept(','));
    if (!accept(')')) unexpected("',' or ')'");
  }

 private:
  bool skipIf(bool condition) {
    position_ += condition ? 1 : 0;
    return condition;
  }

  std::vector<Token> tokens_;
  size_t position_ = 0;
};

}  // namespace weir::text
