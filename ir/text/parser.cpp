#include "ir/text/parser.h"

#include "ir/text/body_reader.h"

namespace weir {
namespace {

absl::StatusOr<Module> parse(const GcModel& model, std::string_view source,
                             const ModelConstants* constants, std::string_view fileName) {
  try {
    Module module(model);
    text::TokenStream tokens(source, constants);
    text::Declarations declarations;
    for (const text::PendingBody& body : text::readDeclarations(tokens, module, declarations)) {
      text::readBody(tokens, module, declarations, body);
    }
    return module;
  } catch (const text::SyntaxError& error) {
    return absl::InvalidArgumentError(text::diagnostic(source, fileName, error));
  }
}

}  // namespace

absl::StatusOr<Module> parseModule(const GcModel& model, std::string_view source,
                                   std::string_view fileName) {
  return parse(model, source, nullptr, fileName);
}

absl::StatusOr<Module> parseBodies(const GcModel& model, std::string_view source,
                                   const ModelConstants& constants, std::string_view fileName) {
  return parse(model, source, &constants, fileName);
}

}  // namespace weir
