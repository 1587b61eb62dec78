#include "examples/jvm/vm/linker.h"

#include <algorithm>

#include "examples/jvm/classfile/error.h"

namespace weir::jvm {
namespace {

constexpr size_t kCacheLine = 64;
constexpr size_t kPage = 4096;
constexpr size_t kReserveBlocks = 16;
constexpr int32_t kReserveBlockSize = 4096;

void recordTag(Site* site, int64_t tag) {
  size_t index = 0;
  while (index < site->tags.size() && site->counts[index] != 0 && site->tags[index] != tag) ++index;
  if (index < site->tags.size()) site->tags[index] = static_cast<uint32_t>(tag);
  ++site->counts[index];
}

bool comparesWithItself(const Class& type) {
  const auto isComparable = [](const Class* other) {
    return other->name == "java/lang/Comparable";
  };
  return std::ranges::any_of(type.interfaces, isComparable) &&
         type.file->genericSignature.find(fmt::format("Ljava/lang/Comparable<L{};>;", type.name)) !=
             std::string_view::npos;
}

}  // namespace

Linker::Linker(ClassLoader& classes, runtime::Mutator& mutator, const jit::Engine& engine)
    : classes_(classes),
      runtime_(mutator.runtime()),
      heap_(mutator),
      engine_(engine),
      layouts_(engine.model()),
      elementTables_(newTable<bool*>(kElementTables)),
      mirrorTable_(newTable<uint64_t*>(kMirrorTable)) {
  *check(engine_.global(kLinker, Type::Ptr)) = reinterpret_cast<uint64_t>(this);
  check(engine_.bind(kNewArray, &newArray));
  check(engine_.bind(kClone, &clone));
  check(engine_.bind(kRecordTag, &recordTag));
}

void Linker::link(const Unit& unit) {
  refillReserve();
  entries_.insert(unit.entries.begin(), unit.entries.end());
  for (const std::string_view text : unit.imports.strings) intern(text);
  for (Class* type : unit.imports.mirrors) mirrorOf(*type);
  for (Class* type : unit.imports.subtypeTables) subtypeTable(*type);
  for (Method* method : unit.imports.dispatchTables) addDispatchTable(*method);
  linkNewClasses();
}

void Linker::refillReserve() {
  while (reserve_.size() < kReserveBlocks) {
    const Address block = heap_.allocateArray(Type::I8, kReserveBlockSize);
    if (block == 0) return;
    reserve_.emplace_back(runtime_, block);
  }
}

Address Linker::allocateConstant(absl::FunctionRef<Address()> allocate) {
  for (;; reserve_.pop_back()) {
    if (const Address object = allocate()) return object;
    if (reserve_.empty()) throw Error("the heap has no room for a constant");
  }
}

const Entry* Linker::findEntry(std::string_view name) const {
  const auto found = entries_.find(name);
  return found != entries_.end() ? &found->second : nullptr;
}

// Gives each class that has just been instantiated its entry in every table.
void Linker::linkNewClasses() {
  for (; linkedClasses_ < classes_.instantiated().size(); ++linkedClasses_) {
    Class& type = *classes_.instantiated()[linkedClasses_];
    describe(type);
    mirrorTable_[type.tag] = mirrorOf(type);
    if (type.element != nullptr) elementTables_[type.tag] = subtypeTable(*type.element);
    for (const Class* supertype : type.supertypes) {
      if (subtypeTables_.contains(supertype)) subtypeTables_[supertype][type.tag] = true;
    }
    for (const auto& [method, table] : dispatchTables_) fillDispatch(*method, type);
  }
}

void Linker::describe(Class& type) {
  classes_.markInstantiated(type);
  if (type.element != nullptr)
    return check(runtime_.registerArray(type.tag, type.element->storage));
  const jit::StructLayout layout = check(layouts_.layoutOf(declareStruct(layouts_, type)));
  runtime::StructType described{.size = layout.size};
  for (const jit::FieldLayout& field : layout.fields) {
    if (field.type == Type::Ref) described.strongOffsets.push_back(field.offset);
  }
  check(runtime_.registerStruct(type.tag, described));
}

uint32_t Linker::offsetOf(const Class& type, std::string_view field) {
  const jit::StructLayout layout = check(layouts_.layoutOf(declareStruct(layouts_, type)));
  const auto found = std::ranges::find(layout.fields, field, &jit::FieldLayout::name);
  if (found == layout.fields.end())
    throw Error("class {} has no field {}", dotted(type.name), field);
  return found->offset;
}

Address Linker::newObject(Class& type) {
  describe(type);
  linkNewClasses();
  return heap_.allocate(type.tag);
}

// A string has a byte for each character if they all fit in one, and otherwise two.
uint64_t* Linker::intern(std::string_view text) {
  uint64_t* global = check(engine_.global(stringName(text), Type::Ref));
  if (*global != 0) return global;
  const std::u16string units = decodeModifiedUtf8(text);
  const int coder = std::ranges::any_of(units, [](char16_t unit) { return unit > 0xff; }) ? 1 : 0;
  Class& string = classes_.load(kString);
  Class& bytes = classes_.load("[B");
  describe(string);
  describe(bytes);
  const runtime::Handle value(runtime_, allocateConstant([&] {
                                return heap_.allocateArray(
                                    bytes.tag, static_cast<int32_t>(units.size() << coder));
                              }));
  for (size_t index = 0; index < units.size() << coder; ++index) {
    heap_.store(value.get(), heap_.elementOffset(Type::I8, index),
                static_cast<uint8_t>(units[index >> coder] >> (8 * (index & coder))));
  }
  *global = allocateConstant([&] { return heap_.allocate(string.tag); });
  heap_.storeRef(*global, offsetOf(string, "value"), value.get());
  heap_.store(*global, offsetOf(string, "coder"), static_cast<uint8_t>(coder));
  return global;
}

std::u16string Linker::readString(Address string) {
  const Class& type = classes_.load(kString);
  const Address value = heap_.loadRef(string, offsetOf(type, "value"));
  const int coder = heap_.load<uint8_t>(string, offsetOf(type, "coder"));
  std::u16string units(runtime::HostAccess::lengthOf(value) >> coder, 0);
  for (size_t index = 0; index < units.size(); ++index) {
    const size_t offset = heap_.elementOffset(Type::I8, index << coder);
    units[index] =
        coder == 0 ? heap_.load<uint8_t>(value, offset) : heap_.load<uint16_t>(value, offset);
  }
  return units;
}

uint64_t* Linker::mirrorOf(Class& type) {
  uint64_t* global = check(engine_.global(mirrorName(type), Type::Ref));
  if (*global != 0) return global;
  const uint64_t* name = intern(dotted(type.name));
  const uint64_t* element = type.element != nullptr ? mirrorOf(*type.element) : nullptr;
  Class& mirror = classes_.load(kMirror);
  describe(mirror);
  *global = allocateConstant([&] { return heap_.allocate(mirror.tag); });
  heap_.store(*global, offsetOf(mirror, kTagField), int64_t{type.tag});
  heap_.store(*global, offsetOf(mirror, kComparableField), comparesWithItself(type));
  heap_.storeRef(*global, offsetOf(mirror, "name"), *name);
  if (element != nullptr) heap_.storeRef(*global, offsetOf(mirror, "componentType"), *element);
  return global;
}

// A table takes memory only for the pages that are touched. Each starts at another line of its
// page, or the entries for one tag would all compete for one set of the cache.
template <typename T>
T* Linker::newTable(std::string_view name) {
  const size_t skipped = tableMemory_.size() * kCacheLine % kPage / sizeof(T);
  void* memory =
      tableMemory_.emplace_back(std::calloc(skipped + ClassLoader::kTagLimit, sizeof(T))).get();
  if (memory == nullptr) throw Error("there is no memory for the {}", name);
  T* table = static_cast<T*>(memory) + skipped;
  *check(engine_.global(name, Type::Ptr)) = reinterpret_cast<uint64_t>(table);
  return table;
}

bool* Linker::subtypeTable(Class& type) {
  bool*& table = subtypeTables_[&type];
  if (table != nullptr) return table;
  table = newTable<bool>(subtypeTableName(type));
  for (const Class* subtype : type.instantiated) table[subtype->tag] = true;
  return table;
}

void Linker::addDispatchTable(Method& resolved) {
  if (dispatchTables_.contains(&resolved)) return;
  dispatchTables_[&resolved] = newTable<const void*>(dispatchTableName(resolved));
  for (size_t nth = 0; nth < linkedClasses_; ++nth)
    fillDispatch(resolved, *classes_.instantiated()[nth]);
}

// Even code that the JVM would verify can make an interface call on any object. Where no method
// fits, the entry is an extern that nothing binds, named for the error.
void Linker::fillDispatch(Method& resolved, Class& receiver) {
  const void*& entry = dispatchTables_[&resolved][receiver.tag];
  if (Method* target = receiver.select(resolved)) {
    entries_.emplace(target->symbol, Entry::atStart(*target, Tier::Profiling));
    entry = check(engine_.externAddress(target->symbol, target->parameters, target->result));
  } else if (resolved.owner.is(kInterface)) {
    entry = check(engine_.externAddress(
        fmt::format("the receiver has no single implementation of {}", resolved.javaName()), {}));
  }
}

void* Linker::newArray(Linker* linker, int64_t elementTag, int32_t length) noexcept {
  try {
    Class& array =
        linker->classes_.arrayOf(linker->classes_.withTag(static_cast<uint32_t>(elementTag)));
    linker->classes_.markInstantiated(array);
    linker->linkNewClasses();
    return reinterpret_cast<void*>(linker->heap_.allocateArray(array.tag, length));
  } catch (const Error&) {
    return nullptr;  // There was no room for the class, either.
  }
}

void* Linker::clone(Linker* linker, void* object) noexcept {
  const Address copy = linker->heap_.clone(reinterpret_cast<Address>(object));
  if (copy != 0) linker->heap_.store(copy, kHashOffset, int32_t{0});
  return reinterpret_cast<void*>(copy);
}

}  // namespace weir::jvm
