#include "tools/optdriver/views/remarks.h"

#include <map>

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include "ir/name_table.h"
#include "ir/text/instruction_writer.h"
#include "ir/text/name.h"
#include "tools/optdriver/views/json_text.h"

namespace weir::optdriver {
namespace {

using Kind = Remark::Kind;

void writeRemark(llvm::json::OStream& json, const Remark& remark) {
  json.attribute("line", remark.line);
  json.attribute("function", jsonText(remark.function));
  json.attribute("kind", jsonText(nameIn(Remark::kKindNames, remark.kind)));
  if (!remark.barrier.empty()) json.attribute("barrier", jsonText(remark.barrier));
  if (!remark.reason.empty()) json.attribute("reason", jsonText(remark.reason));
  if (remark.test != 0) json.attribute("test", remark.test);
  if (remark.mask == 0) return;
  json.attributeArray("flags", [&] {
    for (const std::string_view flag : weir::text::flagNames(remark.mask))
      json.value(jsonText(flag));
  });
}

}  // namespace

// On one line, a test comes before its barriers, and its end after them.
std::vector<Remark> inSourceOrder(const Remarks& remarks) {
  std::vector<Remark> sorted = remarks.entries();
  std::ranges::stable_sort(sorted, {}, [](const Remark& remark) {
    return std::tuple(remark.line, remark.kind != Kind::Test, remark.kind == Kind::End);
  });
  return sorted;
}

std::string describe(const Remark& remark) {
  switch (remark.kind) {
    case Kind::Elided: return fmt::format("{} elided: {}", remark.barrier, remark.reason);
    case Kind::Merged: return fmt::format("{} merged into test {}", remark.barrier, remark.test);
    case Kind::Kept: return fmt::format("{} kept: {}", remark.barrier, remark.reason);
    case Kind::Test:
      return fmt::format("test {} of {} starts a region", remark.test,
                         fmt::join(weir::text::flagNames(remark.mask), "|"));
    case Kind::End: break;
  }
  return fmt::format("the region of test {} ends at {}", remark.test, remark.reason);
}

std::string remarksAsText(const Remarks& remarks, std::string_view fileName) {
  std::string text;
  for (const Remark& remark : inSourceOrder(remarks)) {
    text += fmt::format("{}:{}: remark: in @{}, {}\n", fileName, remark.line,
                        weir::text::spelling(remark.function, weir::text::NamePlace::AfterSigil),
                        describe(remark));
  }
  return text;
}

std::string remarksAsJson(const Remarks& remarks, std::string_view fileName) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream json(stream, 2);
  json.object([&] {
    json.attribute("file", jsonText(fileName));
    json.attributeArray("remarks", [&] {
      for (const Remark& remark : inSourceOrder(remarks))
        json.object([&] { writeRemark(json, remark); });
    });
  });
  return text + '\n';
}

std::string summarize(const Remarks& remarks) {
  std::string text;
  const auto addRow = [&](std::string_view name, uint64_t count,
                          std::optional<Kind> kind = std::nullopt) {
    text += fmt::format("{}: {}\n", name, count);
    std::map<std::string_view, uint64_t> reasons;
    for (const Remark& remark : remarks.entries()) {
      if (remark.kind == kind) ++reasons[remark.reason];
    }
    for (const auto& [reason, times] : reasons) text += fmt::format("  {}: {}\n", reason, times);
  };
  const BarrierTotals& totals = remarks.totals();
  addRow("barriers-inserted", totals.inserted);
  addRow("barriers-elided", totals.elided, Kind::Elided);
  addRow("barriers-merged", totals.merged);
  addRow("barriers-kept", totals.kept(), Kind::Kept);
  addRow("shared-tests", totals.tests);
  return text;
}

}  // namespace weir::optdriver
