// Plain stores to different places have no order among themselves, so a run of them on one base can
// be sorted by address. No element is torn: `fill_raw` writes whole elements, and constants are
// joined only into a naturally aligned store.
#include "passes/expand/merge_stores.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include "ir/graph/builder.h"
#include "ir/graph/gc_model.h"

namespace weir {
namespace {

constexpr size_t kLongestRun = 32;
// Below this, a value is stored faster element by element than it is spread over a vector.
constexpr int64_t kLeastFilledBytes = 16;

class StoreMerger {
 public:
  StoreMerger(const GcModel& model, Function& function)
      : model_(model), function_(function), builder_(function) {}

  void run() {
    for (const RegionId region : function_.regionIds()) {
      for (const NodeId id : function_.chain(region)) {
        const bool isStore = function_[id].op == Op::StoreRaw;
        if (!run_.empty() && (!isStore || !continuesRun(id))) flush(id);
        if (isStore) run_.push_back(id);
      }
    }
  }

 private:
  int64_t startOf(NodeId store) const { return function_[store].immediate; }
  int64_t sizeOf(NodeId store) const {
    return int64_t{1} << model_.rawSizeShiftOf(function_[store].storage);
  }
  int64_t endOf(NodeId store) const { return startOf(store) + sizeOf(store); }
  const Node& valueOf(NodeId store) const { return function_[function_[store].in[1]]; }

  bool continuesRun(NodeId id) const {
    const Node& store = function_[id];
    const Node& first = function_[run_.front()];
    return run_.size() < kLongestRun && store.in[0] == first.in[0] && store.in[2] == first.in[2] &&
           store.variant == first.variant &&
           llvm::all_of(
               run_,
               [&](NodeId other) {
                 return endOf(other) <= startOf(id) || endOf(id) <= startOf(other);
               });
  }

  void flush(NodeId end) {
    if (run_.size() == 1) return run_.clear();
    builder_.insertBefore(end);
    builder_.setLine(function_[run_.front()].line);
    std::ranges::sort(run_, {}, [this](NodeId store) { return startOf(store); });
    for (llvm::ArrayRef<NodeId> rest = run_; rest.size() > 1;) {
      size_t merged = mergeRepeats(rest);
      if (merged == 0) merged = mergeConstants(rest);
      for (const NodeId store : rest.take_front(merged)) function_.remove(store);
      rest = rest.drop_front(std::max<size_t>(merged, 1));
    }
    run_.clear();
  }

  // Each of these replaces some of the first stores, and returns how many.

  size_t mergeRepeats(llvm::ArrayRef<NodeId> stores) {
    const Node first = function_[stores[0]];
    size_t count = 1;
    while (count < stores.size() && startOf(stores[count]) == endOf(stores[count - 1]) &&
           function_[stores[count]].storage == first.storage &&
           function_[stores[count]].in[1] == first.in[1]) {
      ++count;
    }
    if (endOf(stores[count - 1]) - first.immediate < kLeastFilledBytes) return 0;
    builder_.fillRaw(first.storage, first.in[0], first.immediate, first.in[1],
                     builder_.constant(Type::I64, static_cast<int64_t>(count)), first.in[2],
                     first.indexShift());
    return count;
  }

  size_t mergeConstants(llvm::ArrayRef<NodeId> stores) {
    const Node first = function_[stores[0]];
    if (first.hasRawIndex() || function_[first.in[0]].type != Type::Ref)
      return 0;  // Alignment is unknown.
    uint64_t bits = 0;
    uint64_t best = 0;
    size_t bestCount = 0;
    int64_t end = first.immediate;
    for (size_t i = 0;
         i < stores.size() && startOf(stores[i]) == end && valueOf(stores[i]).op == Op::Const;
         ++i) {
      const int64_t before = end - first.immediate;
      const int64_t size = before + sizeOf(stores[i]);
      if (size > 8) break;
      bits |= (valueOf(stores[i]).immediate & llvm::maxUIntN(8 * sizeOf(stores[i])))
              << (8 * before);
      end = endOf(stores[i]);
      const bool isAligned = llvm::isPowerOf2_64(size) && first.immediate % size == 0 &&
                             size <= model_.objects.alignment;
      if (i > 0 && isAligned) {
        best = bits;
        bestCount = i + 1;
      }
    }
    if (bestCount == 0) return 0;
    const int64_t size = endOf(stores[bestCount - 1]) - first.immediate;
    constexpr std::array kBySizeShift = {Type::U8, Type::U16, Type::I32, Type::I64};
    const Type storage = kBySizeShift[llvm::Log2_64(size)];
    builder_.storeRaw(storage, first.in[0], first.immediate,
                      builder_.constant(loadedType(storage), static_cast<int64_t>(best)));
    return bestCount;
  }

  const GcModel& model_;
  Function& function_;
  Builder builder_;
  llvm::SmallVector<NodeId, kLongestRun> run_;
};

}  // namespace

void mergeStores(const Module& module, Function& function) {
  StoreMerger(module.model(), function).run();
}

}  // namespace weir
