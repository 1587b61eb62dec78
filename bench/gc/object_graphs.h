// The heaps that the benchmarks collect. FullCollection.java builds the same ones, object for
// object.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "runtime/host_access.h"
#include "runtime/mutator.h"
#include "runtime/runtime.h"

namespace weir::bench {

inline constexpr size_t kMiB = size_t{1} << 20;

// struct Node { left: ref, right: ref, value: i32 }, with 32-bit references.
inline constexpr uint32_t kNode = preset::kFirstStructTag;
inline constexpr uint32_t kLeft = 8;
inline constexpr uint32_t kRight = 12;
inline constexpr uint32_t kValue = 16;
inline constexpr uint32_t kNodeSize = 24;

/// A graph hangs from one array of this many lists or trees.
inline constexpr int32_t kParts = 64;

enum class Shape : uint8_t {
  Lists,        // Each list lies in one piece.
  Interleaved,  // The lists take turns, node by node.
  Trees,        // Balanced, and allocated depth first.
  Mixed,        // Lists whose nodes hold byte arrays of up to 4 KiB; a quarter of the arrays die.
  Random,       // Lists whose nodes also point at a random earlier node.
};
inline constexpr std::array<std::string_view, 5> kShapeNames = {"lists", "interleaved", "trees",
                                                                "mixed", "random"};

/// A runtime that knows Node. Throws if it cannot be made.
std::unique_ptr<runtime::Runtime> makeRuntime(runtime::Options options);

/// Builds and walks graphs on an attached thread. No collection may run during either.
class GraphBuilder {
 public:
  explicit GraphBuilder(runtime::Mutator& mutator) : access_(mutator) {}

  /// A graph of about `bytes`.
  runtime::Address build(Shape shape, size_t bytes);
  runtime::Address buildTree(size_t nodes);

  /// About `bytes` of small arrays, to lie below a graph and die.
  runtime::Address buildBallast(size_t bytes);

  /// Drops the part of a graph that its shape says dies.
  void thin(Shape shape, runtime::Address graph);

  uint64_t checksum(Shape shape, runtime::Address graph);

 private:
  runtime::Address newNode(runtime::Address left, runtime::Address right);
  runtime::Address newPayload();
  uint64_t treeChecksum(runtime::Address node);
  size_t element(size_t index) const { return access_.elementOffset(Type::Ref, index); }
  uint32_t nextRandom();

  runtime::HostAccess access_;
  int32_t nodes_ = 0;
  uint64_t random_ = 0;
};

}  // namespace weir::bench
