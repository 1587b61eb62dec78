// Jump tables, where the allocator must put different moves on each of many edges.
#include <random>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/unit/execution/operations.h"

namespace weir::test {
namespace {

constexpr uint32_t kVariables = 18;  // More than x86-64 has registers.

/// An interpreter's loop. Each entry of its table permutes the variables on the way to a handler.
class Dispatcher {
 public:
  Dispatcher(uint32_t entries, uint32_t handlers, bool isWeighted) : handlers_(handlers) {
    std::mt19937 random(entries);  // NOLINT(cert-msc*)
    for (uint32_t i = 0; i < entries; ++i) {
      entries_.push_back(
          {static_cast<uint32_t>(random() % handlers), static_cast<uint32_t>(random() % 3)});
      if (isWeighted) weights_.push_back(random() % 2 == 0 ? 1 : 1000);
    }
    for (uint32_t i = 0; i < handlers; ++i) entries_[i].handler = i;
  }

  std::string source() const {
    Strings targets;
    for (const Entry& entry : entries_) {
      targets.push_back(fmt::format("h{}({})", entry.handler, list("%v{}", entry.rotation)));
    }
    std::string text = fmt::format(
        "func @f(%steps: i32) -> i64 {{\njump loop(0, {})\nloop(%step: i32, {}):\n"
        "%more = cmp.lt %step, %steps\nbranch %more, dispatch, done\n"
        "dispatch:\n%next = add %step, 1\n%index = urem %step, {}\njump_table %index, [{}]{}\n",
        list("{}"), list("%v{}: i64"), entries_.size(), fmt::join(targets, ", "),
        weights_.empty() ? "" : fmt::format(", probabilities [{}]", fmt::join(weights_, ", ")));
    for (uint32_t i = 0; i < handlers_; ++i) {
      const std::string name = fmt::format("%h{}_{{}}", i);
      const std::string rest = list(name);
      text += fmt::format(
          "h{0}({1}):\n%m{0} = mul %h{0}_0, {2}\n%x{0} = xor %m{0}, %h{0}_1\njump loop(%next, "
          "%x{0}{3})\n",
          i, list(name + ": i64"), (2 * i) + 7, rest.substr(rest.find(',')));
    }
    text += "done:\n%s0 = add %v0, 0\n";
    for (uint32_t i = 1; i < kVariables; ++i) {
      text += fmt::format("%t{0} = mul %s{1}, 31\n%s{0} = add %t{0}, %v{0}\n", i, i - 1);
    }
    return text + fmt::format("return %s{}\n}}\n", kVariables - 1);
  }

  std::string expected(uint32_t steps) const {
    std::array<uint64_t, kVariables> variables{};
    for (uint32_t i = 0; i < kVariables; ++i) variables[i] = i;
    for (uint32_t step = 0; step < steps; ++step) {
      const Entry& entry = entries_[step % entries_.size()];
      std::ranges::rotate(variables, variables.begin() + entry.rotation);
      variables[0] = (variables[0] * ((2 * entry.handler) + 7)) ^ variables[1];
    }
    uint64_t sum = 0;
    for (const uint64_t variable : variables) sum = (sum * 31) + variable;
    return std::to_string(static_cast<int64_t>(sum));
  }

 private:
  struct Entry {
    uint32_t handler;
    uint32_t rotation;
  };

  static std::string list(const std::string& pattern, uint32_t rotation = 0) {
    Strings items;
    for (uint32_t i = 0; i < kVariables; ++i) {
      items.push_back(fmt::format(fmt::runtime(pattern), (i + rotation) % kVariables));
    }
    return fmt::format("{}", fmt::join(items, ", "));
  }

  uint32_t handlers_;
  std::vector<Entry> entries_;
  std::vector<int> weights_;
};

TEST(JumpTable, EachEdgeHasItsOwnMoves) {
  for (const auto& [entries, handlers] :
       {std::pair(1U, 1U), {2U, 1U}, {3U, 3U}, {40U, 7U}, {700U, 30U}}) {
    for (const bool isWeighted : {false, true}) {
      const Dispatcher dispatcher(entries, handlers, isWeighted);
      const uint32_t steps = entries + 50;
      for (const Configuration& configuration : onEachLevel()) {
        EXPECT_EQ(Session(dispatcher.source(), configuration).call("f", {std::to_string(steps)}),
                  dispatcher.expected(steps))
            << configuration.describe() << " with " << entries << " entries";
      }
    }
  }
}

}  // namespace
}  // namespace weir::test
