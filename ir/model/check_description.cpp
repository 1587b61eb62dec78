#include "ir/model/check_description.h"

#include <bit>
#include <set>

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include "ir/graph/signature.h"
#include "ir/limits.h"
#include "ir/model/model_error.h"
#include "ir/model/sites.h"
#include "ir/name_table.h"
#include "ir/text/name.h"
#include "weir/runtime_interface.h"

namespace weir::model {
namespace {

constexpr uint32_t kWord = 8;
constexpr uint32_t kLengthSize = 4;
constexpr TypeSet kEntryTypes = kIntegers | kReferences | TypeSet{Type::Bool, Type::Ptr};

/// The rules for one part of a description.
struct Rules {
  std::string part;

  template <typename... Arguments>
  void require(bool holds, fmt::format_string<Arguments...> format,
               Arguments&&... arguments) const {
    if (!holds) throw Error{part, fmt::format(format, std::forward<Arguments>(arguments)...)};
  }
};

void checkReferences(const RefEncoding& refs) {
  const Rules rules{"references"};
  rules.require(static_cast<size_t>(refs.mode) < kRefModeNames.size(), "there is no mode {}",
                static_cast<unsigned>(refs.mode));
  rules.require(refs.base == 0 || refs.mode == RefMode::Based, "only mode 'based' has a base");
  rules.require(refs.base % kWord == 0, "the base, {:#x}, is not a multiple of 8", refs.base);
}

void checkTags(const Rules& rules, const ObjectLayout& layout) {
  rules.require(layout.tagMask != 0, "the tag mask has no bits");
  rules.require(layout.arrayLengthOffset >= kWord || layout.tagMask <= UINT32_MAX,
                "the tag mask, {:#x}, overlaps the array length", layout.tagMask);
  rules.require((layout.firstStructTag & ~layout.tagMask) == 0,
                "the first struct tag, {:#x}, does not fit the tag mask, {:#x}",
                layout.firstStructTag, layout.tagMask);
  for (unsigned i = 0; i < kTypeCount; ++i) {
    const auto type = static_cast<Type>(i);
    rules.require(!kElementTypes.contains(type) || (layout.arrayTags[i] & ~layout.tagMask) == 0,
                  "the tag of {} arrays, {:#x}, does not fit the tag mask, {:#x}", typeName(type),
                  layout.arrayTags[i], layout.tagMask);
  }
}

void checkObjects(const ObjectLayout& layout) {
  const Rules rules{"objects"};
  const uint32_t largest = std::max({layout.headerSize, layout.alignment, layout.minimumSize,
                                     layout.arrayLengthOffset, layout.arrayDataOffset});
  rules.require(largest <= limits::kLayoutBytes, "{} is past the limit of {} bytes", largest,
                limits::kLayoutBytes);
  rules.require(layout.headerSize >= kWord, "the header has at least 8 bytes, not {}",
                layout.headerSize);
  rules.require(layout.alignment >= kWord && std::has_single_bit(layout.alignment),
                "the alignment is a power of two from 8 up, not {}", layout.alignment);
  rules.require(layout.arrayLengthOffset != 0 && layout.arrayLengthOffset % kLengthSize == 0,
                "the array length lies at a multiple of 4 other than 0, not at {}",
                layout.arrayLengthOffset);
  rules.require(layout.arrayDataOffset % kWord == 0,
                "array data start at a multiple of 8, not at {}", layout.arrayDataOffset);
  rules.require(
      layout.arrayDataOffset >= std::max(layout.headerSize, layout.arrayLengthOffset + kLengthSize),
      "array data at {} do not follow both the header and the length", layout.arrayDataOffset);
  const uint64_t emptyArray = llvm::alignTo(layout.arrayDataOffset, layout.alignment);
  rules.require(layout.minimumSize <= emptyArray,
                "the minimum size, {}, is more than the {} bytes of an empty array",
                layout.minimumSize, emptyArray);
  rules.require(layout.minimumSize % layout.alignment == 0,
                "the minimum size, {}, is not a multiple of the alignment, {}", layout.minimumSize,
                layout.alignment);
  checkTags(rules, layout);
}

void checkThread(const ThreadLayout& thread) {
  struct Span {
    std::string_view name;
    int64_t start;
    int64_t size;
  };
  const Rules rules{"thread"};
  llvm::SmallVector<Span, 8> spans{{"anchor", thread.anchor, sizeof(FrameAnchor)}};
  if (thread.state) spans.push_back({"state", *thread.state, 1});
  for (unsigned bit = 0; bit < kStateBitCount; ++bit) {
    if (!thread.flags[bit]) continue;
    rules.require(thread.state.has_value(), "flag '{}' needs a state word", kStateBitNames[bit]);
    spans.push_back({kStateBitNames[bit], *thread.flags[bit], 1});
  }
  for (const Span& span : spans) {
    rules.require(std::abs(span.start) <= limits::kThreadOffset,
                  "'{}' at {} is past the limit of {} bytes from the thread register", span.name,
                  span.start, limits::kThreadOffset);
    for (const Span& other : llvm::make_range(std::as_const(spans).begin(), &span)) {
      rules.require(span.start + span.size <= other.start || other.start + other.size <= span.start,
                    "'{}' at {} overlaps '{}', which takes bytes {} to {}", span.name, span.start,
                    other.name, other.start, other.start + other.size - 1);
    }
  }
  rules.require(thread.anchor % int32_t{alignof(FrameAnchor)} == 0,
                "the anchor lies at a multiple of 8, not at {}", thread.anchor);
  rules.require(thread.x86Register == 3 || thread.x86Register == 5 ||
                    (thread.x86Register >= 12 && thread.x86Register <= 15),
                "the x86-64 register is 3 (rbx), 5 (rbp) or one from 12 to 15, not {}",
                thread.x86Register);
  rules.require(thread.aarch64Register >= 19 && thread.aarch64Register <= 28,
                "the AArch64 register is one from 19 to 28, not {}", thread.aarch64Register);
}

void checkEntry(const Rules& rules, const RuntimeEntry& entry) {
  rules.require(entry.parameterTypes.size() <= kMaxRuntimeArguments,
                "an entry takes at most {} arguments, not {}", kMaxRuntimeArguments,
                entry.parameterTypes.size());
  const auto isAllowed = [](Type type) {
    return static_cast<unsigned>(type) < kTypeCount && kEntryTypes.contains(type);
  };
  if (llvm::all_of(entry.parameterTypes, isAllowed) &&
      (entry.resultType == Type::Void || isAllowed(entry.resultType))) {
    return;
  }
  throw Error{rules.part, "an entry takes and gives only " + describe(kEntryTypes)};
}

void checkElisions(const Rules& rules, const BarrierDescription& barrier) {
  using Repeats = Elisions::Repeats;
  const Elisions& asked = barrier.elisions;
  rules.require(asked.repeats <= Repeats::KeepLast, "there is no rule {} for repeats",
                static_cast<unsigned>(asked.repeats));
  const std::array isAsked = {asked.onFreshObject,
                              asked.onNull,
                              asked.onNullTest,
                              asked.repeats == Repeats::KeepFirst,
                              asked.repeats == Repeats::KeepLast,
                              asked.coversObject};
  const std::vector<Elision> allowed = rulesOf(barrier.site).elisions;
  for (size_t i = 0; i < isAsked.size(); ++i) {
    rules.require(!isAsked[i] || llvm::is_contained(allowed, static_cast<Elision>(i)),
                  "'{}' does not apply at site '{}'", kElisionNames[i],
                  nameIn(kSiteNames, barrier.site));
  }
}

bool reusesResults(const BarrierDescription& barrier) {
  return barrier.site <= BarrierSite::StoredRef &&
         barrier.elisions.repeats == Elisions::Repeats::KeepFirst;
}

// Elision lets the result of any barrier that resolves an object stand in for another's.
void checkReuse(const Rules& rules, const BarrierDescription& barrier,
                const BarrierDescription& other) {
  if (&other == &barrier || !reusesResults(barrier)) return;
  rules.require(other.site != barrier.site, "with 'keep_first' it cannot share its site with '{}'",
                other.name);
  rules.require(!reusesResults(other) || other.mask == barrier.mask,
                "with 'keep_first' it shares results with '{}', and so needs the same mask",
                other.name);
}

void checkBarrier(const Rules& rules, const ModelDescription& model,
                  const BarrierDescription& barrier) {
  if (!barrier.kind.empty()) checkPlainName(rules.part, barrier.kind);
  rules.require(barrier.site < BarrierSite::BatchStep, "there is no site {}",
                static_cast<unsigned>(barrier.site));
  rules.require(barrier.mask <= kAllStateBits, "its mask, {:#x}, has bits past the five flags",
                barrier.mask);
  rules.require(barrier.mask == 0 || model.thread.state,
                "it has a mask, but the thread has no state word");
  checkElisions(rules, barrier);
  for (const BarrierDescription& other : model.barriers) checkReuse(rules, barrier, other);
  if (!barrier.batching) return;
  rules.require(barrier.site == BarrierSite::BeforeRefStore && barrier.mask == kMarking,
                "only a barrier at 'before_ref_store' with the mask 'marking' can be batched");
  rules.require(!barrier.elisions.coversObject, "a batch logs slots, so it cannot cover an object");
  const uint32_t entries = barrier.batching->entries;
  rules.require(entries >= 1 && entries <= limits::kModelItems,
                "a batch has from 1 to {} entries, not {}", limits::kModelItems, entries);
}

template <typename Item, typename Check>
void checkEach(const std::vector<Item>& items, std::string_view what, Check check) {
  std::set<std::string_view> names;
  for (const Item& item : items) {
    const Rules rules{partName(what, item.name)};
    checkPlainName(rules.part, item.name);
    rules.require(names.insert(item.name).second, "it is defined twice");
    check(rules, item);
  }
}

}  // namespace

void checkPlainName(const std::string& part, std::string_view name) {
  const bool isPlain = !text::needsQuotes(name, text::NamePlace::Word) && !name.starts_with('$');
  Rules{part}.require(
      isPlain && name.size() <= limits::kModelNameBytes,
      "'{}' is not a name: up to {} letters, digits, '_' and '.', and no digit first", name,
      limits::kModelNameBytes);
}

void checkDescription(const ModelDescription& description) {
  const Rules rules{"model"};
  rules.require(!description.name.empty() && description.name.size() <= limits::kModelNameBytes,
                "its name has from 1 to {} bytes", limits::kModelNameBytes);
  rules.require(
      std::max(description.entries.size(), description.barriers.size()) <= limits::kModelItems,
      "it has more than the limit of {} entries or barriers", limits::kModelItems);
  checkReferences(description.refs);
  checkObjects(description.objects);
  checkThread(description.thread);
  checkEach(description.entries, "entry", checkEntry);
  checkEach(description.barriers, "barrier", [&](const Rules& own, const BarrierDescription& each) {
    checkBarrier(own, description, each);
  });
}

}  // namespace weir::model
