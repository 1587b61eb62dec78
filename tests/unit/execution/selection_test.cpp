// The operations that processors differ in, on each processor, against what C++ itself computes.
#include <bit>
#include <cmath>
#include <thread>

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <llvm/ADT/bit.h>

#include "tests/unit/execution/operations.h"
#include "tests/unit/support/must.h"

namespace weir::test {
namespace {

template <typename T>
using BitsOf = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

template <typename T>
std::string nameOf() {
  if constexpr (std::is_same_v<T, bool>) return "bool";
  return fmt::format("{}{}", std::is_floating_point_v<T> ? 'f' : 'i', sizeof(T) * 8);
}

template <typename T>
T valueOf(int64_t bits) {
  return std::bit_cast<T>(static_cast<BitsOf<T>>(bits));
}

template <typename T>
int64_t bitsOf(T value) {
  if constexpr (std::is_floating_point_v<T>)
    return static_cast<int64_t>(std::bit_cast<BitsOf<T>>(value));
  return static_cast<int64_t>(value);
}

/// `meaning` takes one T or two.
template <typename T, typename Result = T, typename Meaning>
void check(const std::string& opcode, Meaning meaning, const std::string& use = "return %r") {
  constexpr bool kIsUnary = std::is_invocable_v<Meaning, T>;
  expectAgreement({opcode, Strings(kIsUnary ? 1 : 2, nameOf<T>()), nameOf<Result>(), use},
                  onEachLevel(), [&](int64_t a, int64_t b) -> std::optional<int64_t> {
                    if (b == 0 && (opcode == "udiv" || opcode == "urem")) return std::nullopt;
                    if constexpr (kIsUnary) {
                      return bitsOf(static_cast<Result>(meaning(valueOf<T>(a))));
                    } else {
                      return bitsOf(static_cast<Result>(meaning(valueOf<T>(a), valueOf<T>(b))));
                    }
                  });
}

template <typename T>
void checkBits() {
  constexpr T kCountMask = (sizeof(T) * 8) - 1;
  check<T>("clz", [](T a) { return std::countl_zero(a); });
  check<T>("ctz", [](T a) { return std::countr_zero(a); });
  check<T>("popcount", [](T a) { return std::popcount(a); });
  check<T>("bswap", [](T a) { return llvm::byteswap(a); });
  check<T>("rotr", [](T a, T b) { return std::rotr(a, static_cast<int>(b & kCountMask)); });
  check<T>("rotl", [](T a, T b) { return std::rotl(a, static_cast<int>(b & kCountMask)); });
  check<T>("udiv", [](T a, T b) { return a / b; });
  check<T>("urem", [](T a, T b) { return a % b; });
}

TEST(Selection, BitAndUnsignedOperations) {
  checkBits<uint32_t>();
  checkBits<uint64_t>();
  check<uint64_t>("umul_high", [](uint64_t a, uint64_t b) {
    return __extension__(static_cast<unsigned __int128>(a) * b) >> 64;
  });
}

template <typename T>
void checkFloats() {
  const auto extreme = [](bool isMin) {
    return [isMin](T a, T b) {
      if (std::isnan(a) || std::isnan(b)) return a + b;
      return (a == b ? std::signbit(a) : a < b) == isMin ? a : b;
    };
  };
  check<T>("min", extreme(true));
  check<T>("max", extreme(false));
  check<T>("abs", [](T a) { return std::fabs(a); });
  check<T>("sqrt", [](T a) { return std::sqrt(a); });
  check<T>("floor", [](T a) { return std::floor(a); });
  check<T>("ceil", [](T a) { return std::ceil(a); });
  check<T>("nearest", [](T a) { return std::nearbyint(a); });
}

TEST(Selection, FloatOperations) {
  checkFloats<float>();
  checkFloats<double>();
}

/// `overflows` is one of the compiler's checked operations.
template <typename T, typename Overflows>
void checkOverflow(const std::string& operation, Overflows overflows) {
  const std::string test = operation + "_overflows";
  const auto flag = [&](T a, T b) {
    T result = 0;
    return overflows(a, b, &result);
  };
  const auto resultOr77 = [&](T a, T b) {
    T result = 0;
    return overflows(a, b, &result) ? T{77} : result;
  };
  check<T, bool>(test, flag);
  // The result is wanted behind the branch, on its edge, before it, and by a select.
  for (const char* use : {"branch %r, bad, good\nbad:\nreturn 77\ngood:\n{0}\nreturn %s",
                          "{0}\nbranch %r, bad, good(%s), probability 0.01\nbad:\njump "
                          "good(77)\ngood(%x: {1}):\nreturn %x",
                          "{0}\n%a = new_array.{1} 1\nstore_elem.{1} %a, 0, %s\nbranch %r, bad, "
                          "good\nbad:\nreturn 77\ngood:\n%x = load_elem.{1} %a, 0\nreturn %x",
                          "{0}\n%x = select %r, 77, %s\nreturn %x"}) {
    check<T>(test, resultOr77,
             fmt::format(fmt::runtime(use), "%s = " + operation + " $0, $1", nameOf<T>()));
  }
}

template <typename T>
void checkOverflows() {
  checkOverflow<T>("add", [](T a, T b, T* result) { return __builtin_add_overflow(a, b, result); });
  checkOverflow<T>("sub", [](T a, T b, T* result) { return __builtin_sub_overflow(a, b, result); });
  checkOverflow<T>("mul", [](T a, T b, T* result) { return __builtin_mul_overflow(a, b, result); });
}

TEST(Selection, OverflowTests) {
  checkOverflows<int32_t>();
  checkOverflows<int64_t>();
}

template <typename T, typename Narrow>
void checkExtension() {
  using Unsigned = std::make_unsigned_t<Narrow>;
  const auto shifts = [](const char* back) {
    return fmt::format("%t = shl %r, {0}\n%s = {1} %t, {0}\n", (sizeof(T) - sizeof(Narrow)) * 8,
                       back);
  };
  const auto asSigned = [](T a, T b) { return static_cast<Narrow>(a ^ b); };
  const auto asUnsigned = [](T a, T b) { return static_cast<Unsigned>(a ^ b); };
  check<T>("xor", asSigned, shifts("sar") + "return %s");
  check<T>("xor", asUnsigned, shifts("shr") + "return %s");
  check<T>("xor", asUnsigned,
           fmt::format("%s = and %r, {}\nreturn %s", std::numeric_limits<Unsigned>::max()));
  if constexpr (sizeof(T) == 4) {
    check<T, int64_t>("xor", asSigned, shifts("sar") + "%w = sext.i64 %s\nreturn %w");
    check<T, int64_t>(
        "xor", [&](T a, T b) { return static_cast<uint32_t>(asSigned(a, b)); },
        shifts("sar") + "%w = zext.i64 %s\nreturn %w");
  }
}

TEST(Selection, Extensions) {
  checkExtension<int32_t, int8_t>();
  checkExtension<int32_t, int16_t>();
  checkExtension<int64_t, int8_t>();
  checkExtension<int64_t, int16_t>();
  checkExtension<int64_t, int32_t>();
  check<int64_t>(
      "xor", [](int64_t a, int64_t b) { return static_cast<int32_t>(a ^ b); },
      "%t = trunc.i32 %r\n%s = sext.i64 %t\nreturn %s");
}

template <typename T, typename Update>
void checkUpdate(const char* name, Update update) {
  const auto use = [&](const char* ending) {
    return fmt::format(
        "%a = new_array.{0} 3\n%bits = popcount %r\n%even = cmp.eq %bits, 2\n%i = zext.i32 %even\n"
        "store_elem.{0} %a, %i, $0\n%old = fetch_{1}_elem.{0} %a, %i, $1\nfence\n"
        "%new = load_elem.{0} %a, %i\nrelease\n{2}",
        nameOf<T>(), name, ending);
  };
  check<T>("xor", update, use("return %new"));
  check<T>(
      "xor", [&](T a, T b) { return (a * 5) - update(a, b); },
      use("%t = mul %old, 5\n%s = sub %t, %new\nreturn %s"));
}

template <typename T>
void checkUpdates() {
  checkUpdate<T>("add", [](T a, T b) { return a + b; });
  checkUpdate<T>("and", [](T a, T b) { return a & b; });
  checkUpdate<T>("or", [](T a, T b) { return a | b; });
  checkUpdate<T>("xor", [](T a, T b) { return a ^ b; });
}

TEST(Selection, AtomicUpdates) {
  checkUpdates<uint32_t>();
  checkUpdates<uint64_t>();
}

// Each thread sets, flips and clears a bit of its own, in a word whose upper part all of them count
// in.
TEST(Selection, AtomicUpdatesLoseNothingBetweenThreads) {
  constexpr unsigned kThreads = 4;
  constexpr std::string_view kSource = R"(
func @work(%word: ptr, %bit: i64, %trips: i32) -> i64 {
  %others = xor %bit, -1
  jump loop(0, 0)
loop(%i: i32, %wrong: i64):
  %a = fetch_or_raw.i64 [%word], %bit
  %b = fetch_xor_raw.i64 [%word], %bit
  %unused = fetch_or_raw.i64 [%word], %bit
  %ignored = fetch_add_raw.i64 [%word], 256
  %c = fetch_and_raw.i64 [%word], %others
  %d = fetch_add_raw.i64 [%word], 256
  %both = and %b, %c
  %lost = xor %both, -1
  %kept = or %a, %d
  %either = or %lost, %kept
  %found = or %wrong, %either
  %next = add %i, 1
  %more = cmp.lt %next, %trips
  branch %more, loop(%next, %found), done
done:
  %own = and %found, %bit
  return %own
})";
  for (const Configuration& configuration : onEachCpu({plain(Form::Native)})) {
    const uint64_t trips = configuration.cpu == hostCpu() ? 200'000 : 10'000;
    Session session(kSource, configuration);
    uint64_t word = 0;
    {
      std::vector<std::jthread> threads;
      for (unsigned index = 0; index < kThreads; ++index) {
        threads.emplace_back([&, index] {
          runtime::Mutator mutator(session.runtime());
          const std::vector<uint64_t> arguments = {reinterpret_cast<uint64_t>(&word), 1U << index,
                                                   trips};
          EXPECT_EQ(
              must(session.program().call(mutator, session.functionNamed("work"), arguments)).bits,
              0U);
        });
      }
    }
    EXPECT_EQ(word, trips * kThreads * 512) << configuration.describe();
  }
}

}  // namespace
}  // namespace weir::test
