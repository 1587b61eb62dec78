#include "tools/optdriver/views/html.h"

#include <absl/strings/str_replace.h>
#include <llvm/ADT/StringMap.h>

#include "backend/listing.h"
#include "ir/name_table.h"
#include "ir/text/lexer.h"
#include "ir/text/printer.h"
#include "jit/generate_code.h"
#include "jit/targets.h"
#include "tools/optdriver/views/json_text.h"
#include "tools/optdriver/views/remarks.h"

namespace weir::optdriver {
namespace {

namespace json = llvm::json;

constexpr llvm::StringLiteral kPage =
#include "tools/optdriver/views/page.html.inc"
    ;

llvm::SmallVector<llvm::StringRef, 0> rowsOf(llvm::StringRef text) {
  llvm::SmallVector<llvm::StringRef, 0> rows;
  text.rtrim("\r\n").split(rows, '\n');
  return rows;
}

/// What the page shows of one function.
class FunctionColumns {
 public:
  void add(std::string_view title, std::string text, llvm::ArrayRef<TextOrigin> origins) {
    json::Object column{{"title", jsonText(title)}};
    if (text != previous_) column["rows"] = annotate(text, origins);
    columns_.push_back(std::move(column));
    previous_ = std::move(text);
  }
  void add(std::string_view title, const Module& module, const Function& function) {
    std::vector<TextOrigin> origins;
    std::string text = printFunction(module, function, &origins);
    add(title, std::move(text), origins);
  }
  void add(const Remark& remark) {
    remarks_.push_back(json::Array{remark.line, jsonText(describe(remark))});
  }

  json::Object finish(const Function& function) {
    return json::Object{{"name", jsonText(function.name())},
                        {"line", function.line},
                        {"columns", std::move(columns_)},
                        {"remarks", std::move(remarks_)}};
  }

 private:
  static json::Array annotate(const std::string& text, llvm::ArrayRef<TextOrigin> origins) {
    json::Array rows;
    TextOrigin origin{0, 0, Version::Shared};
    for (const llvm::StringRef row : rowsOf(text)) {
      for (; !origins.empty() && text.data() + origins.front().offset <= row.data();
           origins = origins.drop_front())
        origin = origins.front();
      rows.push_back(
          json::Array{jsonText(row), origin.line, jsonText(nameIn(kVersionNames, origin.version))});
    }
    return rows;
  }

  json::Array columns_;
  json::Array remarks_;
  std::string previous_;
};

// With no '<' in it, nothing in the data can end the script element that holds it.
std::string fillPage(json::Value data) {
  std::string text;
  llvm::raw_string_ostream(text) << data;
  const auto [before, after] = kPage.split("$DATA");
  return before.str() + absl::StrReplaceAll(text, {{"<", "\\u003c"}}) + after.str();
}

}  // namespace

absl::StatusOr<std::string> compileToPage(Module& module, CompileOptions options, backend::Cpu cpu,
                                          std::string_view fileName, std::string_view source) {
  const auto target = targetFor(cpu.architecture());
  if (!target.ok()) return target.status();
  llvm::StringMap<FunctionColumns> columns;
  for (const Function& function : module.functions())
    columns[function.name()].add("parsed", module, function);
  Remarks ownRemarks(Remarks::Detail::Entries);
  if (options.pipeline.remarks == nullptr) options.pipeline.remarks = &ownRemarks;
  options.pipeline.afterPass = [&](std::string_view pass, const Module& owner,
                                   const Function& function) {
    columns[function.name()].add(pass, owner, function);
  };
  options.recordsLines = options.keepsBodies = true;
  const auto objects = generateCode(module, **target, cpu, options);
  if (!objects.ok()) return objects.status();
  for (const Remark& remark : inSourceOrder(*options.pipeline.remarks))
    columns[remark.function].add(remark);

  json::Array functions;
  for (const FunctionId id : module.functionIds()) {
    const Function& function = module[id];
    FunctionColumns& own = columns[function.name()];
    if (!function.isDropped) {
      std::vector<TextOrigin> origins;
      std::string text =
          backend::printListing(**target, module, function, (*objects)[indexOf(id)], &origins);
      own.add("assembly", std::move(text), origins);
    }
    functions.push_back(own.finish(function));
  }
  json::Array sourceRows;
  for (const llvm::StringRef row : rowsOf(text::withoutByteOrderMark(source)))
    sourceRows.push_back(jsonText(row.rtrim('\r')));
  return fillPage(json::Object{{"file", jsonText(fileName)},
                               {"source", std::move(sourceRows)},
                               {"functions", std::move(functions)}});
}

}  // namespace weir::optdriver
