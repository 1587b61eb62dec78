#include "runtime/host_access.h"

#include <cstring>

#include "runtime/control/driver.h"

namespace weir::runtime {

HostAccess::HostAccess(Mutator& mutator)
    : runtime_(mutator.runtime()),
      thread_(mutator.state_),
      heap_(mutator.heap()),
      slots_(heap_.slots()),
      brooks_(mutator.runtime().options().collector == preset::Collector::Brooks) {}

Address HostAccess::allocateZeroed(uint32_t tag, size_t size) {
  Address object = thread_.allocationTop;
  if (thread_.allocationLimit - object >= size) {
    thread_.allocationTop += size;
  } else {
    object = thread_.driver->allocate(thread_, size);
    if (object == 0) return 0;
  }
  std::memset(pointerTo(object), 0, size);
  storeHeader(object, tag);
  return object;
}

Address HostAccess::allocate(uint32_t tag) {
  if (tag > preset::kTagMask || heap_.types()[tag].kind != Layout::Kind::Struct) return 0;
  return allocateZeroed(tag, heap_.types()[tag].structSize);
}

Address HostAccess::allocateArray(Type element, int32_t length) {
  return allocateArray(preset::arrayTag(element), length);
}

Address HostAccess::allocateArray(uint32_t tag, int32_t length) {
  if (length < 0 || !kElementTypes.contains(runtime_.elementTypeOf(tag))) return 0;
  const Address array = allocateZeroed(tag, heap_.types()[tag].arraySize(length));
  if (array != 0) *pointerTo<int32_t>(array + preset::kArrayLengthOffset) = length;
  return array;
}

Address HostAccess::clone(Address object) {
  const Layout& layout = heap_.types().layoutOf(object);
  const size_t size = layout.sizeOf(object);
  const Handle original(runtime_, object);
  const Address copy = allocateZeroed(tagOf(object), size);
  if (copy == 0) return 0;
  const Address source = forRead(original.get());
  std::memcpy(pointerTo(copy + preset::kHeaderSize), pointerTo(source + preset::kHeaderSize),
              size - preset::kHeaderSize);
  // The references go through their load barriers. The copy is fresh, so its stores need none.
  for (const uint32_t offset : layout.strongSlots()) {
    slots_.store(copy + offset, forRead(loadRef(source, offset)));
  }
  for (const uint32_t offset : layout.weakSlots()) {
    slots_.store(copy + offset, forRead(loadWeak(source, offset)));
  }
  if (layout.kind == Layout::Kind::ReferenceArray) {
    layout.forEachSlot(
        copy, [&](Address slot) { slots_.store(slot, forRead(loadRef(source, slot - copy))); });
  }
  return copy;
}

Address HostAccess::copyOf(Address object) {
  const Address copy = resolve(object);
  return copy != object ? copy : thread_.driver->evacuate(thread_, object);
}

void HostAccess::logOverwritten(Address object) {
  if ((thread_.state & kMarking) == 0 || object == 0) return;
  slots_.store(thread_.satbCursor, object);
  thread_.satbCursor += slots_.size();
  if (thread_.satbCursor >= thread_.satbLimit) thread_.driver->flushSatb(thread_);
}

Address HostAccess::loadRef(Address object, size_t offset) {
  const Address slot = forRead(object) + offset;
  const Address value = slots_.load(slot);
  if (brooks_) return value;
  const Address copy = toSpace(value);
  if (copy != value) slots_.replace(slot, value, copy);
  return copy;
}

void HostAccess::storeRef(Address object, size_t offset, Address value) {
  const Address slot = forWrite(object) + offset;
  if ((thread_.state & kMarking) != 0) logOverwritten(slots_.load(slot));
  slots_.store(slot, forRead(value));
  markCard(slot);
}

Address HostAccess::loadWeak(Address object, size_t offset) {
  const Address value = slots_.load(forRead(object) + offset);
  return value == 0 || thread_.state == 0 ? value : thread_.driver->loadWeak(thread_, value);
}

// The old value was not keeping its object alive, so the snapshot loses nothing.
void HostAccess::storeWeak(Address object, size_t offset, Address value) {
  const Address slot = forWrite(object) + offset;
  slots_.store(slot, forRead(value));
  markCard(slot);
}

bool HostAccess::same(Address left, Address right) const {
  if (left == right || left == 0 || right == 0 || !hasForwarded()) return left == right;
  // Another thread may copy the object between the two reads, in which case a third one shows it.
  const Address first = resolve(left);
  const Address second = resolve(right);
  return first == second || resolve(left) == second;
}

bool HostAccess::compareAndSwapRef(Address object, size_t offset, Address expected, Address value) {
  const Address slot = forWrite(object) + offset;
  // The slot may hold the other copy of `expected`, and be healed at any moment.
  for (Address found = slots_.load(slot); same(found, expected); found = slots_.load(slot)) {
    logOverwritten(found);
    if (!slots_.replace(slot, found, forRead(value))) continue;
    markCard(slot);
    return true;
  }
  return false;
}

Address HostAccess::exchangeRef(Address object, size_t offset, Address value) {
  while (true) {
    const Address found = loadRef(object, offset);
    if (compareAndSwapRef(object, offset, found, value)) return found;
  }
}

}  // namespace weir::runtime
