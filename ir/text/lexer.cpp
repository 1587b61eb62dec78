#include "ir/text/lexer.h"

#include <utility>

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

namespace weir::text {
namespace {

bool isNameCharacter(char c) { return llvm::isAlnum(c) || c == '_' || c == '.' || c == '$'; }

class Lexer {
 public:
  Lexer(std::string_view source, std::vector<Token>& tokens) : source_(source), tokens_(tokens) {}

  void run() {
    tokens_.reserve((source_.size() / 4) + 1);
    while (at_ < source_.size()) scan();
    add(TokenKind::End, at_);
  }

 private:
  char current() const { return at_ < source_.size() ? source_[at_] : '\0'; }
  void add(TokenKind kind, size_t start) {
    tokens_.push_back({source_.substr(start, at_ - start), line_, kind});
  }
  void skipName() {
    while (isNameCharacter(current())) ++at_;
  }

  void scan() {
    const size_t start = at_;
    const char c = source_[at_++];
    if (c == ' ' || c == '\t' || c == '\f') return;
    if (c == '\n' || c == '\r') {
      if (!inParentheses_) add(TokenKind::Newline, start);
      if (c == '\r' && current() == '\n') ++at_;
      ++line_;
    } else if (c == ';') {
      while (at_ < source_.size() && current() != '\n' && current() != '\r') ++at_;
    } else if (c == '%' || c == '@') {
      skipName();
      add(c == '%' ? TokenKind::Value : TokenKind::Global, start);
      if (at_ == start + 1) fail(tokens_.back(), fmt::format("expected a name after '{}'", c));
    } else if (llvm::isDigit(c) || (c == '-' && isNameCharacter(current()))) {
      scanNumber(start);
    } else if (isNameCharacter(c)) {
      skipName();
      add(TokenKind::Word, start);
    } else {
      scanPunctuation(c, start);
    }
  }

  void scanNumber(size_t start) {
    skipName();
    const bool isHex = source_.substr(start, at_ - start).find_first_of("xX") != std::string::npos;
    if (!isHex && llvm::toLower(source_[at_ - 1]) == 'e' &&
        (current() == '-' || current() == '+')) {
      ++at_;
      skipName();
    }
    add(TokenKind::Number, start);
  }

  void scanPunctuation(char c, size_t start) {
    const bool isArrow = c == '-' && current() == '>';
    if (isArrow) ++at_;
    add(TokenKind::Punctuation, start);
    if (c == '(' || c == ')') inParentheses_ = c == '(';
    if (isArrow || std::string_view("(){}[],:=|+*").find(c) != std::string_view::npos) return;
    fail(tokens_.back(),
         llvm::isPrint(c)
             ? fmt::format("unexpected character '{}'", c)
             : fmt::format(
                   "unexpected byte 0x{:02x}; outside comments, the text must be printable ASCII",
                   static_cast<unsigned char>(c)));
  }

  std::string_view source_;
  std::vector<Token>& tokens_;
  size_t at_ = 0;
  uint32_t line_ = 1;
  bool inParentheses_ = false;
};

}  // namespace

void fail(const Token& token, std::string message) {
  throw SyntaxError{token.text, std::move(message)};
}

TokenStream::TokenStream(std::string_view source) { Lexer(source, tokens_).run(); }

void TokenStream::expect(char punctuation) {
  if (!accept(punctuation)) unexpected(fmt::format("'{}'", punctuation));
}

void TokenStream::unexpected(std::string_view wanted) const {
  const Token& token = peek();
  std::string found = fmt::format("'{}'", token.text);
  if (token.kind == TokenKind::Newline) found = "the end of the line";
  if (token.kind == TokenKind::End) found = "the end of the file";
  fail(token, fmt::format("expected {}, found {}", wanted, found));
}

}  // namespace weir::text
