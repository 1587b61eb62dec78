#include "bench/gc/object_graphs.h"

#include <bit>
#include <stdexcept>
#include <vector>

namespace weir::bench {
namespace {

using runtime::Address;

constexpr size_t kBallastPiece = size_t{32} << 10;

Address orThrow(Address object) {
  if (object == 0) throw std::runtime_error("the heap is full");
  return object;
}

}  // namespace

std::unique_ptr<runtime::Runtime> makeRuntime(runtime::Options options) {
  auto made = runtime::Runtime::create(std::move(options));
  const absl::Status status =
      made.ok() ? (*made)->registerStruct(kNode, {kNodeSize, {kLeft, kRight}, {}}) : made.status();
  if (!status.ok()) throw std::runtime_error(std::string(status.message()));
  return *std::move(made);
}

// Knuth's MMIX generator, which Java can repeat exactly.
uint32_t GraphBuilder::nextRandom() {
  random_ = (random_ * 6364136223846793005U) + 1442695040888963407U;
  return static_cast<uint32_t>(random_ >> 33);
}

Address GraphBuilder::newNode(Address left, Address right) {
  const Address node = orThrow(access_.allocate(kNode));
  access_.storeRef(node, kLeft, left);
  access_.storeRef(node, kRight, right);
  access_.store(node, kValue, nodes_++);
  return node;
}

// Each doubling of the bound is half as likely, from 32 bytes to 4 KiB.
Address GraphBuilder::newPayload() {
  const uint32_t bound = 32U << std::countr_zero(nextRandom() | 128U);
  return orThrow(access_.allocateArray(Type::I8, static_cast<int32_t>(nextRandom() % bound)));
}

Address GraphBuilder::buildTree(size_t nodes) {
  if (nodes == 0) return 0;
  const Address node = newNode(0, 0);
  access_.storeRef(node, kLeft, buildTree(nodes / 2));
  access_.storeRef(node, kRight, buildTree((nodes - 1) / 2));
  return node;
}

Address GraphBuilder::build(Shape shape, size_t bytes) {
  nodes_ = 0;
  random_ = 0;
  const Address graph = orThrow(access_.allocateArray(Type::Ref, kParts));
  const size_t perPart = bytes / (shape == Shape::Mixed ? 116 : kNodeSize) / kParts;
  if (shape == Shape::Trees) {
    for (int32_t part = 0; part < kParts; ++part) {
      access_.storeRef(graph, element(part), buildTree(perPart));
    }
    return graph;
  }
  std::vector<Address> earlier;
  for (size_t index = 0; index < perPart * kParts; ++index) {
    Address right = 0;
    if (shape == Shape::Mixed) right = newPayload();
    if (shape == Shape::Random && index > 0) right = earlier[nextRandom() % index];
    const size_t head = element(shape == Shape::Interleaved ? index % kParts : index / perPart);
    const Address node = newNode(access_.loadRef(graph, head), right);
    access_.storeRef(graph, head, node);
    if (shape == Shape::Random) earlier.push_back(node);
  }
  return graph;
}

Address GraphBuilder::buildBallast(size_t bytes) {
  const size_t count = bytes / kBallastPiece;
  const Address ballast = orThrow(access_.allocateArray(Type::Ref, static_cast<int32_t>(count)));
  for (size_t index = 0; index < count; ++index) {
    access_.storeRef(ballast, element(index),
                     orThrow(access_.allocateArray(Type::I8, kBallastPiece)));
  }
  return ballast;
}

void GraphBuilder::thin(Shape shape, Address graph) {
  if (shape != Shape::Mixed) return;
  for (int32_t part = 0; part < kParts; ++part) {
    for (Address node = access_.loadRef(graph, element(part)); node != 0;
         node = access_.loadRef(node, kLeft)) {
      if (nextRandom() % 4 == 0) access_.storeRef(node, kRight, 0);
    }
  }
}

uint64_t GraphBuilder::treeChecksum(Address node) {
  if (node == 0) return 0;
  return access_.load<int32_t>(node, kValue) + (3 * treeChecksum(access_.loadRef(node, kLeft))) +
         (5 * treeChecksum(access_.loadRef(node, kRight)));
}

uint64_t GraphBuilder::checksum(Shape shape, Address graph) {
  uint64_t sum = 0;
  for (int32_t part = 0; part < kParts; ++part) {
    Address node = access_.loadRef(graph, element(part));
    if (shape == Shape::Trees) {
      sum = (sum * 31) + treeChecksum(node);
      continue;
    }
    for (; node != 0; node = access_.loadRef(node, kLeft)) {
      sum = (sum * 31) + access_.load<int32_t>(node, kValue);
      const Address right = access_.loadRef(node, kRight);
      if (right == 0) continue;
      sum += shape == Shape::Mixed ? runtime::arrayLength(right)
                                   : access_.load<int32_t>(right, kValue);
    }
  }
  return sum;
}

}  // namespace weir::bench
