#include "ir/text/lexer.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "ir/text/literal.h"
#include "ir/text/name.h"

namespace weir::text {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
// A generated file may have very long lines.
constexpr size_t kMostContext = 120;

class Lexer {
 public:
  Lexer(std::string_view source, bool hasConstants, std::vector<Token>& tokens)
      : source_(source), hasConstants_(hasConstants), tokens_(tokens) {}

  void run() {
    if (source_.size() > limits::kFileBytes) {
      failPastLimit(source_.substr(0, 0), limits::kFileBytes, "bytes in this file");
    }
    // A file that may have too many tokens is refused before they take any memory.
    const bool mayBeTooMany = source_.size() >= limits::kTokens;
    tokens_.reserve(mayBeTooMany ? Lexer(*this).count() : (source_.size() / 4) + 1);
    scanAll();
  }

 private:
  size_t count() {
    onlyCounts_ = true;
    scanAll();
    tokens_.clear();
    return count_;
  }

  void scanAll() {
    while (at_ < source_.size()) scan();
    endLine(at_);
    expectAllClosed();
    add(TokenKind::End, at_);
  }

  char current() const { return at_ < source_.size() ? source_[at_] : '\0'; }
  bool atLineEnd() const { return at_ == source_.size() || current() == '\n' || current() == '\r'; }
  void add(TokenKind kind, size_t start, bool hasQuotes = false) {
    const std::string_view text(source_.data() + start, at_ - start);
    if (onlyCounts_) {
      if (++count_ > limits::kTokens) failPastLimit(text, limits::kTokens, "tokens");
      tokens_.clear();
    }
    tokens_.push_back({text, line_, kind, hasQuotes});
  }
  [[noreturn]] void failAt(size_t position, std::string message) const {
    throw SyntaxError{source_.substr(position), std::move(message)};
  }
  void skipPlain() {
    while (isNameCharacter(current())) ++at_;
  }

  void scan() {
    const size_t start = at_;
    const char c = source_[at_++];
    if (c == ' ' || c == '\t' || c == '\f') return;
    if (c == '\n' || c == '\r') {
      endLine(start);
      const bool isBlank = !tokens_.empty() && tokens_.back().kind == TokenKind::Newline;
      if (open_.empty() && !isBlank) add(TokenKind::Newline, start);
      if (c == '\r' && current() == '\n') ++at_;
      ++line_;
      lineStart_ = at_;
    } else if (c == ';') {
      while (!atLineEnd()) ++at_;
    } else if (c == '%' || c == '@') {
      scanName(c == '%' ? TokenKind::Value : TokenKind::Global, start);
      if (at_ == start + 1) fail(tokens_.back(), fmt::format("expected a name after '{}'", c));
    } else if (llvm::isDigit(c) || (c == '-' && isNameCharacter(current()))) {
      scanNumber(start);
    } else if (isNameCharacter(c) || c == '"') {
      --at_;
      scanName(c == '$' && hasConstants_ ? TokenKind::Number : TokenKind::Word, start);
    } else {
      scanPunctuation(c, start);
    }
  }

  void endLine(size_t end) const {
    if (end - lineStart_ > limits::kLineBytes) {
      failPastLimit(source_.substr(lineStart_), limits::kLineBytes, "bytes in this line");
    }
  }

  // Plain and quoted pieces may alternate, as in "a/B".c
  void scanName(TokenKind kind, size_t start) {
    bool hasQuotes = false;
    for (skipPlain(); current() == '"'; skipPlain()) {
      skipQuoted();
      hasQuotes = true;
    }
    add(kind, start, hasQuotes);
    if (at_ - start > limits::kNameBytes) checkLength(tokens_.back().withoutSigil());
  }

  // A word may be two names: a struct's and a field's.
  static void checkLength(std::string_view spelling) {
    const auto fits = [](std::string_view part) {
      return unquoted(part).size() <= limits::kNameBytes;
    };
    const size_t dot = lastPlainDot(spelling);
    if (fits(spelling.substr(0, dot)) && fits(spelling.substr(dot + 1))) return;
    failPastLimit(spelling, limits::kNameBytes, "bytes in this name");
  }

  void skipQuoted() {
    const size_t start = at_++;
    for (; current() != '"'; ++at_) {
      if (atLineEnd()) failAt(start, "this quoted name does not end on its line");
      if (static_cast<unsigned char>(current()) < ' ') {
        failAt(at_, fmt::format("write this byte of a name as \\x{:02x}", int{current()}));
      }
      if (current() != '\\') continue;
      const std::string_view escape = source_.substr(at_ + 1, 3);
      const bool isByte = escape.size() == 3 && escape[0] == 'x' && llvm::isHexDigit(escape[1]) &&
                          llvm::isHexDigit(escape[2]);
      if (!isByte && !escape.starts_with('"') && !escape.starts_with('\\')) {
        failAt(at_, R"(expected an escape: \", \\ or \xNN)");
      }
      ++at_;
    }
    ++at_;
  }

  void scanNumber(size_t start) {
    skipPlain();
    if (llvm::toLower(source_[at_ - 1]) == 'e' && (current() == '-' || current() == '+') &&
        source_.substr(start, at_ - start).find_first_of("xX") == std::string::npos) {
      ++at_;
      skipPlain();
    }
    add(TokenKind::Number, start);
    if (at_ - start > limits::kNameBytes) {
      failPastLimit(tokens_.back().text, limits::kNameBytes, "bytes in this number");
    }
  }

  void scanPunctuation(char c, size_t start) {
    const bool isArrow = c == '-' && current() == '>';
    if (isArrow) ++at_;
    add(TokenKind::Punctuation, start);
    switch (c) {
      case '(':
      case '[':
        open_.push_back(start);
        if (open_.size() <= limits::kBracketDepth) return;
        failPastLimit(tokens_.back().text, limits::kBracketDepth, "nested brackets");
      case ')':
      case ']':
        if (open_.empty()) return;  // The parser can say what it expected instead.
        if (source_[open_.back()] != (c == ')' ? '(' : '[')) expectAllClosed();
        open_.pop_back();
        return;
      case '{':
      case '}': expectAllClosed(); return;
      case ',':
      case ':':
      case '=':
      case '|':
      case '+':
      case '*': return;
      default: break;
    }
    if (isArrow) return;
    if (c == '/' || c == '#') {
      failAt(start, fmt::format("unexpected character '{}'; a comment starts with ';'", c));
    }
    failAt(start, llvm::isPrint(c) ? fmt::format("unexpected character '{}'", c)
                                   : fmt::format("unexpected byte 0x{:02x}; outside comments and "
                                                 "quotes, the text must be printable ASCII",
                                                 static_cast<unsigned char>(c)));
  }

  void expectAllClosed() const {
    if (open_.empty()) return;
    failAt(open_.back(), fmt::format("this '{}' is never closed", source_[open_.back()]));
  }

  std::string_view source_;
  bool hasConstants_;
  std::vector<Token>& tokens_;
  bool onlyCounts_ = false;  // Then only the last token is kept.
  size_t count_ = 0;
  size_t at_ = 0;
  size_t lineStart_ = 0;
  uint32_t line_ = 1;
  llvm::SmallVector<size_t, limits::kBracketDepth> open_;
};

}  // namespace

void fail(const Token& token, std::string message) {
  throw SyntaxError{token.text, std::move(message)};
}

void failPastLimit(std::string_view where, size_t limit, std::string_view what) {
  throw SyntaxError{where, fmt::format("more than the limit of {} {}", limit, what)};
}

std::string_view withoutByteOrderMark(std::string_view source) {
  return source.substr(source.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

std::string diagnostic(std::string_view source, std::string_view fileName,
                       const SyntaxError& error) {
  source = withoutByteOrderMark(source);
  const auto offset = static_cast<size_t>(error.where.data() - source.data());
  const llvm::StringRef before(source.substr(0, offset));
  const size_t line = 1 + before.count('\n') + before.count('\r') - before.count("\r\n");
  const size_t column = offset - (before.find_last_of("\r\n") + 1);
  const size_t shown = std::min(column, kMostContext);
  const size_t after =
      std::min(source.substr(offset, kMostContext).find_first_of("\r\n"), kMostContext);

  std::string context(source.substr(offset - shown, shown + after));
  std::ranges::replace_if(context, [](char c) { return c != '\t' && !llvm::isPrint(c); }, '?');
  std::string indent = context.substr(0, shown);
  std::ranges::replace_if(indent, [](char c) { return c != '\t'; }, ' ');
  return fmt::format("{}:{}:{}: error: {}\n{}\n{}^", fileName, line, column + 1, error.message,
                     context, indent);
}

TokenStream::TokenStream(std::string_view source, const ModelConstants* constants)
    : constants_(constants) {
  Lexer(withoutByteOrderMark(source), constants != nullptr, tokens_).run();
}

void TokenStream::expect(char punctuation) {
  if (!accept(punctuation)) unexpected(fmt::format("'{}'", punctuation));
}

void TokenStream::unexpected(std::string_view wanted, std::string_view suggestion) const {
  const Token& token = peek();
  std::string found = fmt::format("'{}'", token.text);
  if (token.kind == TokenKind::Newline) found = "the end of the line";
  if (token.kind == TokenKind::End) found = "the end of the file";
  fail(token, fmt::format("expected {}, found {}{}", wanted, found, suggestion));
}

void TokenStream::unexpectedWord(std::string_view what,
                                 const std::vector<std::string_view>& choices) const {
  unexpected(fmt::format("{} ({})", what, fmt::join(choices, ", ")), suggest(peek().text, choices));
}

std::string_view TokenStream::unquote(std::string_view spelling) {
  return unquoted_.emplace_front(unquoted(spelling));
}

int64_t TokenStream::valueOf(const Token& literal, Type type) const {
  std::string_view text = literal.text;
  std::string digits;
  if (constants_ != nullptr && text.starts_with('$')) {
    const auto found = constants_->find(text.substr(1));
    if (found == constants_->end()) {
      fail(literal, fmt::format("unknown constant '{}'{}", text,
                                suggest(text.substr(1), llvm::make_first_range(*constants_))));
    }
    text = digits = fmt::to_string(found->second);
  }
  const absl::StatusOr<int64_t> value = parseLiteral(type, text);
  if (!value.ok()) fail(literal, std::string(value.status().message()));
  return *value;
}

}  // namespace weir::text
