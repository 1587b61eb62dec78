#include "ir/text/parser.h"

#include <algorithm>

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include "ir/text/body_reader.h"

namespace weir {
namespace {

// A generated file may have very long lines.
constexpr size_t kMostContext = 120;

std::string diagnostic(std::string_view source, std::string_view fileName,
                       const text::SyntaxError& error) {
  const auto offset = static_cast<size_t>(error.where.data() - source.data());
  const llvm::StringRef before(source.substr(0, offset));
  const size_t line = 1 + before.count('\n') + before.count('\r') - before.count("\r\n");
  const size_t column = offset - (before.find_last_of("\r\n") + 1);
  const size_t shown = std::min(column, kMostContext);
  const size_t end = std::min(source.find_first_of("\r\n", offset), offset + kMostContext);

  std::string context(source.substr(offset - shown, end - (offset - shown)));
  std::ranges::replace_if(context, [](char c) { return c != '\t' && !llvm::isPrint(c); }, '?');
  std::string indent = context.substr(0, shown);
  std::ranges::replace_if(indent, [](char c) { return c != '\t'; }, ' ');
  return fmt::format("{}:{}:{}: error: {}\n{}\n{}^", fileName, line, column + 1, error.message,
                     context, indent);
}

}  // namespace

absl::StatusOr<Module> parseModule(const GcModel& model, std::string_view source,
                                   std::string_view fileName) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (source.starts_with(kByteOrderMark)) source.remove_prefix(kByteOrderMark.size());
  try {
    Module module(model);
    text::TokenStream tokens(source);
    text::Declarations declarations;
    for (const text::PendingBody& body : text::readDeclarations(tokens, module, declarations)) {
      text::readBody(tokens, module, declarations, body);
    }
    return module;
  } catch (const text::SyntaxError& error) {
    return absl::InvalidArgumentError(diagnostic(source, fileName, error));
  }
}

}  // namespace weir
