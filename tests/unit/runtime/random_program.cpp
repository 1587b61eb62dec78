#include "tests/unit/runtime/random_program.h"

#include <algorithm>
#include <random>
#include <utility>

namespace weir::runtime {
namespace {

// An object's id indexes the mirror, and 0 is null. A node's value holds its id and a version. An
// array's first element is a node with the array's id.
struct Mirror {
  bool isArray = false;
  uint32_t version = 0;
  std::array<uint32_t, 2> edges{};  // Left and right, or the second and last elements.
  uint32_t weak = 0;
};

class RandomProgram {
 public:
  RandomProgram(Runtime& runtime, uint64_t seed) : thread_(runtime), random_(seed) {}

  /// What went wrong, if anything.
  const char* run(unsigned steps) {
    for (unsigned step = 0; step < steps && fault_ == nullptr; ++step) takeStep();
    if (fault_ == nullptr) compareAll();
    return fault_;
  }

 private:
  size_t below(size_t bound) { return random_() % bound; }
  void expect(bool condition, const char* fault) {
    if (!condition && fault_ == nullptr) fault_ = fault;
  }

  size_t edgeOffset(Address object, uint32_t id, size_t edge) const {
    if (!mirrors_[id].isArray) return edge == 0 ? kLeft : kRight;
    return thread_.element(edge == 0 ? 1 : arrayLength(object) - 1);
  }

  void compare(Address object, uint32_t id) {
    expect((object == 0) == (id == 0), "a reference is null on one side only");
    if (object == 0 || id == 0) return;
    const Address node =
        mirrors_[id].isArray ? access_.loadRef(object, thread_.element(0)) : object;
    const Address readable = access_.forRead(node);
    thread_.mutator.interfere();
    expect(thread_.mutator.check(Use::Read, readable, kValue, 8), "a read was stale");
    expect(thread_.valueOf(node) == packedValue(id), "an object has the wrong value");
  }

  int64_t packedValue(uint32_t id) const { return (int64_t{mirrors_[id].version} << 32) | id; }

  void allocate(size_t root, bool isArray) {
    const auto id = static_cast<uint32_t>(mirrors_.size());
    mirrors_.push_back({.isArray = isArray});
    // The new object takes over what the root held, so that the graph grows.
    const size_t scratch = ids_.size();
    roots_[scratch] = thread_.newNode(id);
    Address object = roots_[scratch];
    if (isArray && object != 0) {
      const size_t longest = below(64) == 0 ? 100'000 : 100;
      object = access_.allocateArray(Type::Ref, static_cast<int32_t>(3 + below(longest)));
      if (object != 0) access_.storeRef(object, thread_.element(0), roots_[scratch]);
    }
    roots_[scratch] = 0;
    expect(object != 0, "the heap is full");
    if (object == 0) return;
    if (below(4) != 0) {
      access_.storeRef(object, edgeOffset(object, id, 0), roots_[root]);
      mirrors_[id].edges[0] = ids_[root];
    }
    roots_[root] = object;
    ids_[root] = id;
  }

  void link(size_t holder, size_t edge, size_t source) {
    const Address object = roots_[holder];
    const size_t offset = edgeOffset(object, ids_[holder], edge);
    const uint32_t oldId = std::exchange(mirrors_[ids_[holder]].edges[edge], ids_[source]);
    expect(thread_.mutator.check(Use::Write, access_.forWrite(object)), "a write was stale");
    expect(thread_.mutator.check(Use::Store, access_.forRead(roots_[source])), "a store was stale");
    switch (below(3)) {
      case 0: access_.storeRef(object, offset, roots_[source]); break;
      case 1: compare(access_.exchangeRef(object, offset, roots_[source]), oldId); break;
      default:
        const Address old = access_.loadRef(object, offset);
        thread_.mutator.interfere();
        expect(access_.compareAndSwapRef(object, offset, old, roots_[source]), "a swap failed");
    }
  }

  void useWeakSlot(size_t holder, size_t other) {
    Mirror& mirror = mirrors_[ids_[holder]];
    if (below(2) == 0) {
      access_.storeWeak(roots_[holder], kWeak, roots_[other]);
      mirror.weak = ids_[other];
      return;
    }
    const Address found = access_.loadWeak(roots_[holder], kWeak);
    if (found == 0) {
      expect(mirror.weak == 0 || std::ranges::count(ids_, mirror.weak) == 0,
             "a weak reference to a root was cleared");
      mirror.weak = 0;
    }
    roots_[other] = found;
    ids_[other] = mirror.weak;
  }

  void takeStep() {
    const size_t root = below(ids_.size());
    const size_t other = below(ids_.size());
    const size_t edge = below(2);
    const uint32_t id = ids_[root];
    const size_t choice = id == 0 ? 0 : below(16);
    if (choice < 4) {
      allocate(root, /*isArray=*/below(8) == 0);
    } else if (choice < 7) {
      link(root, edge, other);
    } else if (choice < 11) {
      roots_[other] = access_.loadRef(roots_[root], edgeOffset(roots_[root], id, edge));
      ids_[other] = mirrors_[id].edges[edge];
    } else if (choice == 11 || mirrors_[id].isArray) {
      thread_.mutator.poll();
    } else if (choice < 14) {
      ++mirrors_[id].version;
      access_.store(roots_[root], kValue, packedValue(id));
    } else {
      useWeakSlot(root, other);
    }
    compare(roots_[other], ids_[other]);
    expect(access_.same(roots_[root], roots_[other]) == (ids_[root] == ids_[other]),
           "two references compare wrongly");
  }

  void compareAll() {
    std::vector<std::pair<Address, uint32_t>> stack;
    for (size_t root = 0; root < ids_.size(); ++root) stack.emplace_back(roots_[root], ids_[root]);
    std::vector<bool> seen(mirrors_.size());
    while (!stack.empty()) {
      const auto [object, id] = stack.back();
      stack.pop_back();
      compare(object, id);
      if (fault_ != nullptr) return;
      if (id == 0 || seen[id]) continue;
      seen[id] = true;
      for (const size_t edge : {0, 1}) {
        stack.emplace_back(access_.loadRef(object, edgeOffset(object, id, edge)),
                           mirrors_[id].edges[edge]);
      }
    }
  }

  TestThread thread_;
  HostAccess& access_ = thread_.access;
  std::vector<Address>& roots_ = thread_.roots;
  std::vector<uint32_t> ids_ = std::vector<uint32_t>(roots_.size() - 1);
  std::vector<Mirror> mirrors_ = std::vector<Mirror>(1);
  std::mt19937_64 random_;
  const char* fault_ = nullptr;
};

}  // namespace

testing::AssertionResult runRandomProgram(Runtime& runtime, uint64_t seed, unsigned steps) {
  const char* fault = RandomProgram(runtime, seed).run(steps);
  if (fault == nullptr) return testing::AssertionSuccess();
  return testing::AssertionFailure() << fault << " (" << describe(runtime.options()) << ")";
}

}  // namespace weir::runtime
