// A runtime with a collector of its own: Baker's incremental copying collector, in two semispaces.
//
// A cycle starts by copying what the stack refers to, and then scans a little at each refill of the
// allocation buffer. Meanwhile a load barrier copies any old object that the program is about to
// see. Weir knows nothing of this but the model below, and still coalesces that barrier.
#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>
#include <weir/weir.h>

using namespace weir::jit;

namespace {

constexpr std::string_view kModel = R"(
model baker
thread { anchor: $anchor, state: $state }
entry refill(i64) -> ptr safepoint
entry evacuate(ref) -> ref

barrier forward { site: loaded_ref, mask: has_forwarded, elide: on_null_test }

func @forward(%value: ref, %object: ref, %offset: i64) -> ref {
  %thread = thread
  %address = address_of %value
  %from = load_raw.i64 [%thread + $fromSpace]
  %distance = sub %address, %from
  %old = cmp.ult %distance, $spaceSize
  branch %old, slow, fast, probability 0.01
fast:
  return %value
slow:
  %copy = gc.call evacuate(%value)
  return %copy
}

func @allocate(%size: i64) -> ptr {
  %thread = thread
  %top = load_raw.ptr [%thread + $top]
  %end = add %top, %size
  %limit = load_raw.ptr [%thread + $limit]
  %full = cmp.ugt %end, %limit
  branch %full, slow, fast, probability 0.01
fast:
  store_raw.ptr [%thread + $top], %end
  return %top
slow:
  %memory = gc.call refill(%size)
  check.memory %memory
  return %memory
}
)";

// The program has no barrier in it. It makes a list, and in each round gives every cell a new box
// that holds one more than the old one did. It returns the sum of all that it read.
constexpr std::string_view kProgram = R"(
struct Node { next: ref at 8, box: ref at 16, value: i64 at 24 }

func @main(%cells: i32, %rounds: i32) -> i64 {
  jump make(null, %cells)
make(%rest: ref, %missing: i32):
  %empty = new Node
  %list = new Node
  store Node.box %list, %empty
  store Node.next %list, %rest
  %fewer = sub %missing, 1
  %short = cmp.gt %fewer, 0
  branch %short, make(%list, %fewer), visit(%list, %rounds, 0)
visit(%cell: ref, %round: i32, %sum: i64):
  %box = load Node.box %cell
  %next = load Node.next %cell
  %value = load Node.value %box
  %total = add %sum, %value
  %more = add %value, 1
  %fresh = new Node
  store Node.value %fresh, %more
  store Node.box %cell, %fresh
  %last = cmp.eq %next, null
  branch %last, again, visit(%next, %round, %total)
again:
  %left = sub %round, 1
  %repeat = cmp.gt %left, 0
  branch %repeat, visit(%list, %left, %total), done
done:
  return %total
}
)";

struct Node {
  uint64_t header;  // The tag, which is even, or the address of the copy plus 1.
  Node* next;
  Node* box;
  int64_t value;
};

constexpr ptrdiff_t kSpaceNodes = 16384;
constexpr ptrdiff_t kBufferNodes = 32;
constexpr int kScansPerRefill = 32;

class Heap;

/// What the thread register points to.
struct Thread {
  weir::FrameAnchor anchor;
  weir::StateMask state = 0;
  Node* top = nullptr;
  Node* limit = nullptr;
  Node* fromSpace = nullptr;
  Heap* heap = nullptr;
};

/// Copies fill the to-space from its start, and new objects from its end. New objects need no
/// scanning, as the program never holds an old address to put in one.
class Heap {
 public:
  explicit Heap(const Engine& engine) : engine_(engine) {
    thread.fromSpace = memory_.data() + kSpaceNodes;
    thread.heap = this;
  }

  /// Gives the first node of a new buffer, or null if the heap is full.
  Node* refill() {
    if (thread.state == 0 && used() > kSpaceNodes / 2) startCycle();
    if (thread.state != 0) scanSome();
    if (fresh_ - (thread.state != 0 ? reserved_ : copied_) < kBufferNodes) return nullptr;
    thread.limit = std::exchange(fresh_, fresh_ - kBufferNodes);
    thread.top = fresh_ + 1;
    return fresh_;
  }

  Node* evacuate(Node* node) {
    if (node < thread.fromSpace || node >= thread.fromSpace + kSpaceNodes) return node;
    if (node->header % 2 == 0) {
      *copied_ = *node;
      node->header = reinterpret_cast<uint64_t>(copied_++) + 1;
    }
    return reinterpret_cast<Node*>(node->header - 1);
  }

  Thread thread;
  int cycles = 0;
  int slowBarriers = 0;

 private:
  ptrdiff_t used() const { return kSpaceNodes - (fresh_ - copied_); }

  void startCycle() {
    reserved_ = thread.fromSpace + used();
    std::swap(toSpace_, thread.fromSpace);
    scanned_ = copied_ = toSpace_;
    fresh_ = toSpace_ + kSpaceNodes;
    thread.state = weir::kHasForwarded;
    engine_.visitFrameRoots(&thread, [this](uint64_t root) {
      return reinterpret_cast<uint64_t>(evacuate(reinterpret_cast<Node*>(root)));
    });
  }

  void scanSome() {
    for (int i = 0; i < kScansPerRefill && scanned_ != copied_; ++i, ++scanned_) {
      scanned_->next = evacuate(scanned_->next);
      scanned_->box = evacuate(scanned_->box);
    }
    if (scanned_ != copied_) return;
    thread.state = 0;
    std::fill_n(thread.fromSpace, kSpaceNodes, Node{});  // A stale reference would now show.
    ++cycles;
  }

  Engine engine_;
  std::vector<Node> memory_ = std::vector<Node>(2 * kSpaceNodes);
  Node* toSpace_ = memory_.data();
  Node* scanned_ = toSpace_;
  Node* copied_ = toSpace_;
  Node* reserved_ = toSpace_;  // The copies of this cycle cannot go past it.
  Node* fresh_ = toSpace_ + kSpaceNodes;
};

uint64_t refill(void* thread, uint64_t /*size*/, uint64_t, uint64_t) {
  return reinterpret_cast<uint64_t>(static_cast<Thread*>(thread)->heap->refill());
}

uint64_t evacuate(void* thread, uint64_t node, uint64_t, uint64_t) {
  Heap& heap = *static_cast<Thread*>(thread)->heap;
  ++heap.slowBarriers;
  return reinterpret_cast<uint64_t>(heap.evacuate(reinterpret_cast<Node*>(node)));
}

template <typename T>
T check(absl::StatusOr<T> result) {
  if (result.ok()) return *std::move(result);
  std::fprintf(stderr, "error: %s\n", result.status().ToString().c_str());
  std::exit(1);
}

}  // namespace

int main() {
  const weir::ModelConstants constants = {
      {"anchor", offsetof(Thread, anchor)},
      {"state", offsetof(Thread, state)},
      {"top", offsetof(Thread, top)},
      {"limit", offsetof(Thread, limit)},
      {"fromSpace", offsetof(Thread, fromSpace)},
      {"spaceSize", kSpaceNodes * sizeof(Node)},
  };
  const Model model = check(Model::parse(kModel, constants));
  const weir::RuntimeBindings bindings = {{"refill", refill}, {"evacuate", evacuate}};
  Engine engine = check(Engine::create(model, {.bindings = bindings}));
  const Module module = check(Module::parse(model, kProgram));
  const Code code = check(engine.compile(module, {.verify = true, .countBarriers = true}));

  constexpr uint64_t kCells = 1000;
  constexpr uint64_t kRounds = 200;
  Heap heap(engine);
  const weir::Outcome sum = check(code.invoke(&heap.thread, code.find("main"), {kCells, kRounds}));

  const BarrierCounts barriers = *code.statistics().barriers;
  std::printf("sum %lu, after %d cycles and %d slow barriers\n", sum.bits, heap.cycles,
              heap.slowBarriers);
  std::printf("%lu barriers inserted, %lu coalesced behind %lu test\n", barriers.inserted,
              barriers.coalesced, barriers.sharedTests);
  const bool isRight = !sum.trap && sum.bits == kCells * kRounds * (kRounds - 1) / 2;
  const bool didMove = heap.cycles > 0 && heap.slowBarriers > 0;
  const bool didCoalesce = barriers.coalesced == 2 && barriers.sharedTests == 1;
  return isRight && didMove && didCoalesce ? 0 : 1;
}
