#include "ir/model/model_text.h"

#include <functional>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "ir/model/model_error.h"
#include "ir/model/sites.h"
#include "ir/text/declarations.h"

namespace weir {
namespace model {
namespace {

using text::Token;
using text::TokenKind;

enum class Keyword : uint8_t {
  Model,
  Const,
  References,
  Objects,
  Thread,
  MarksAlone,
  NullGuard,
  Entry,
  Barrier,
  Func,
};
constexpr std::array<std::string_view, 10> kKeywords = {
    "model",       "const",      "references", "objects", "thread",
    "marks_alone", "null_guard", "entry",      "barrier", "func"};

/// One `key: value` of a block in braces.
struct Setting {
  std::string_view key;
  std::function<void()> read;
};

class ModelReader {
 public:
  ModelReader(std::string_view source, ModelDescription& model)
      : source_(source), model_(model), tokens_(source, &model.constants) {}

  // An empty file is more likely a mistake than a wish for the defaults.
  void run() {
    tokens_.skipNewlines();
    do {
      readDeclaration();
      if (!tokens_.atLineEnd()) tokens_.unexpected("the end of the line");
      tokens_.skipNewlines();
    } while (tokens_.peek().kind != TokenKind::End);
  }

 private:
  void readDeclaration() {
    const Token& first = tokens_.peek();
    const auto keyword = tokens_.expectOneOf<Keyword>(kKeywords, "a declaration");
    if (keyword == Keyword::Func) return copyBody(first);
    if (keyword == Keyword::Const) return readConstant();
    if (keyword == Keyword::Entry) return readEntry();
    if (keyword == Keyword::Barrier) return readBarrier();
    note(first, std::string(first.text));
    switch (keyword) {
      case Keyword::Model: model_.name = readName("the model's name"); break;
      case Keyword::References:
        model_.refs = {tokens_.expectOneOf<RefMode>(kRefModeNames, "a reference mode")};
        if (model_.refs.mode == RefMode::Based) readNumber(model_.refs.base);
        break;
      case Keyword::Objects: readObjects(model_.objects); break;
      case Keyword::Thread: readThread(model_.thread); break;
      case Keyword::NullGuard: readNumber(model_.nullGuardSize); break;
      default: model_.marksAlone = true;
    }
  }

  void note(const Token& place, const std::string& part) {
    if (!model_.origin.lines.try_emplace(part, place.line).second) {
      fail(place, fmt::format("{} is already defined", part));
    }
  }

  std::string readName(std::string_view what, TokenKind kind = TokenKind::Word) {
    return std::string(tokens_.nameOf(tokens_.expect(kind, what)));
  }

  template <typename Integer>
  void readNumber(Integer& number) {
    const Token& token = tokens_.expect(TokenKind::Number, "a number or a $constant");
    const int64_t value = tokens_.valueOf(token, Type::I64);
    if (sizeof(Integer) < sizeof(value) && !std::in_range<Integer>(value)) {
      fail(token, fmt::format("expected a number from {} to {}, found {}",
                              std::numeric_limits<Integer>::min(),
                              std::numeric_limits<Integer>::max(), value));
    }
    number = static_cast<Integer>(value);
  }

  template <typename Integer>
  Setting number(std::string_view key, Integer& value) {
    return {key, [this, &value] { readNumber(value); }};
  }
  Setting number(std::string_view key, std::optional<int32_t>& value) {
    return {key, [this, &value] { readNumber(value.emplace()); }};
  }
  Setting block(std::string_view key, std::vector<Setting> settings) {
    return {key, [this, inner = std::move(settings)] { readBlock(inner); }};
  }

  /// Returns a bit for each setting that is given.
  uint32_t readBlock(const std::vector<Setting>& settings) {
    std::vector<std::string_view> keys;
    keys.reserve(settings.size());
    for (const Setting& setting : settings) keys.push_back(setting.key);
    uint32_t given = 0;
    tokens_.skipNewlines();
    tokens_.expect('{');
    for (tokens_.skipNewlines(); !tokens_.accept('}'); tokens_.skipNewlines()) {
      const Token& key = tokens_.peek();
      const auto index = tokens_.expectOneOf<unsigned>(keys, "'}' or a setting");
      if ((given & (1U << index)) != 0) fail(key, fmt::format("'{}' is given twice", key.text));
      given |= 1U << index;
      tokens_.expect(':');
      settings[index].read();
      if (!tokens_.accept(',') && !tokens_.atLineEnd()) tokens_.unexpected("',' or '}'");
    }
    return given;
  }

  void readConstant() {
    if (!tokens_.peek().text.starts_with('$')) tokens_.unexpected("a name, such as $limit");
    const Token& name = tokens_.take();
    note(name, partName("constant", name.text));
    tokens_.expect('=');
    int64_t value = 0;
    readNumber(value);
    model_.constants.try_emplace(std::string(name.text.substr(1)), value);
  }

  void readObjects(ObjectLayout& layout) {
    std::vector<Setting> tags;
    for (unsigned i = 0; i < kTypeCount; ++i) {
      const auto type = static_cast<Type>(i);
      if (kElementTypes.contains(type)) tags.push_back(number(typeName(type), layout.arrayTags[i]));
    }
    readBlock({number("header_size", layout.headerSize), number("alignment", layout.alignment),
               number("minimum_size", layout.minimumSize),
               number("array_length", layout.arrayLengthOffset),
               number("array_data", layout.arrayDataOffset),
               number("first_struct_tag", layout.firstStructTag),
               number("tag_mask", layout.tagMask), block("array_tags", std::move(tags))});
  }

  void readThread(ThreadLayout& thread) {
    std::vector<Setting> flags;
    for (unsigned bit = 0; bit < kStateBitCount; ++bit) {
      flags.push_back(number(kStateBitNames[bit], thread.flags[bit]));
    }
    readBlock({number("anchor", thread.anchor), number("state", thread.state),
               block("flags", std::move(flags)), number("x86_register", thread.x86Register),
               number("aarch64_register", thread.aarch64Register)});
  }

  /// Reads the name of a new entry or barrier.
  template <typename Item>
  Item& add(std::vector<Item>& items, std::string_view what) {
    const Token& token = tokens_.peek();
    if (items.size() == limits::kModelItems) {
      text::failPastLimit(token.text, limits::kModelItems, "entries or barriers");
    }
    Item& item = items.emplace_back();
    item.name = readName("a name");
    note(token, partName(what, item.name));
    return item;
  }

  void readEntry() {
    RuntimeEntry& entry = add(model_.entries, "entry");
    entry.resultType = text::readSignature(tokens_, entry.parameterTypes);
    entry.isSafepoint = !tokens_.atLineEnd();
    if (entry.isSafepoint) tokens_.expectOneOf<int>(std::array{"safepoint"}, "an attribute");
  }

  void readElisions(Elisions& elisions) {
    using Repeats = Elisions::Repeats;
    do {
      const Token& token = tokens_.peek();
      switch (const auto elision = tokens_.expectOneOf<Elision>(kElisionNames, "an elision")) {
        case Elision::FreshObject: elisions.onFreshObject = true; break;
        case Elision::Null: elisions.onNull = true; break;
        case Elision::NullTest: elisions.onNullTest = true; break;
        case Elision::CoversObject: elisions.coversObject = true; break;
        case Elision::KeepFirst:
        case Elision::KeepLast:
          if (elisions.repeats != Repeats::Stay)
            fail(token, "keep the first or the last, not both");
          elisions.repeats = elision == Elision::KeepFirst ? Repeats::KeepFirst : Repeats::KeepLast;
      }
    } while (tokens_.accept('|'));
  }

  void readBatching(BatchingDescription& batching) {
    const auto step = [this](std::string_view key, std::string& name) {
      return Setting{key,
                     [this, &name] { name = readName("a body, such as @f", TokenKind::Global); }};
    };
    readBlock({step("read", batching.read), step("reserve", batching.reserve),
               step("append", batching.append), step("append_pair", batching.appendPair),
               step("commit", batching.commit), number("entries", batching.entries)});
  }

  void readBarrier() {
    const Token& name = tokens_.peek();
    BarrierDescription& barrier = add(model_.barriers, "barrier");
    const uint32_t given = readBlock({
        {"site", [&] { barrier.site = tokens_.expectOneOf<BarrierSite>(kSiteNames, "a site"); }},
        {"mask", [&] { barrier.mask = text::readStateMask(tokens_); }},
        {"kind", [&] { barrier.kind = readName("a kind"); }},
        {"elide", [&] { readElisions(barrier.elisions); }},
        {"batch", [&] { readBatching(barrier.batching.emplace()); }},
    });
    if ((given & 1) == 0) fail(name, fmt::format("barrier '{}' needs a 'site'", name.text));
  }

  // A body keeps its line and its column, so that a later error in it points into this file.
  void copyBody(const Token& first) {
    const Token& name = tokens_.expect(TokenKind::Global, "the body's name, such as @poll");
    const Token& last = text::skipBody(tokens_, name);
    const auto start = static_cast<size_t>(first.text.data() - source_.data());
    const size_t lineStart = source_.find_last_of("\r\n", start) + 1;
    model_.bodies.append(first.line - line_, '\n');
    model_.bodies.append(start - lineStart, ' ');
    model_.bodies.append(first.text.data(), last.text.data() + 1);
    line_ = last.line;
  }

  std::string_view source_;
  ModelDescription& model_;
  text::TokenStream tokens_;
  uint32_t line_ = 1;  // The last of `bodies`.
};

}  // namespace
}  // namespace model

absl::StatusOr<ModelDescription> parseModel(std::string_view source,
                                            const ModelConstants& constants,
                                            std::string_view fileName) {
  ModelDescription description{.constants = constants, .origin = {std::string(fileName)}};
  try {
    model::ModelReader(text::withoutByteOrderMark(source), description).run();
  } catch (const text::SyntaxError& error) {
    return absl::InvalidArgumentError(text::diagnostic(source, fileName, error));
  }
  return description;
}

}  // namespace weir
