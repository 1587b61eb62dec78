// Each sample marks with ` the place that its error must name.
#pragma once

#include <algorithm>
#include <string>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/unit/ir/parsed.h"

namespace weir::test {

/// `read` gives the status of reading a text as "in.weir".
template <typename Read>
void expectErrorAtMark(std::string source, const std::string& cause, Read read) {
  SCOPED_TRACE(source.substr(0, 1000));
  const size_t mark = source.find('`');
  const std::string before = source.substr(0, mark);
  const std::string place = fmt::format(
      "in.weir:{}:{}: error: ", std::ranges::count(before, '\n') + 1, mark - before.rfind('\n'));
  const std::string message(read(source.erase(mark, 1)).message());
  EXPECT_THAT(message, testing::StartsWith(place));
  EXPECT_THAT(message.substr(0, message.find('\n')), testing::HasSubstr(cause));
}

class Diagnostics : public testing::Test {
 protected:
  void inFile(const std::string& source, const std::string& cause) const {
    expectErrorAtMark(source, cause, [this](const std::string& text) {
      return parseModule(*model, text, "in.weir").status();
    });
  }

  void inBody(const std::string& lines, const std::string& cause) const {
    inFile(
        "struct S { n: i32, r: ref, w: weak, d: f64 }\n"
        "extern @host(i32) -> i64\nextern @pure() leaf\nglobal @count: i64\nglobal @k: ref const\n"
        "func @void() { return }\n"
        "func @f(%i: i32, %l: i64, %d: f64, %b: bool, %r: ref, %p: ptr) {\n" +
            lines + "\nreturn\n}\n",
        cause);
  }

  std::unique_ptr<GcModel> model = preset::createModel({});
};

}  // namespace weir::test
