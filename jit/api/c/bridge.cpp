#include "jit/api/c/bridge.h"

#include <exception>
#include <new>

#include <fmt/core.h>

struct weir_error {
  const char* text;
  std::string storage;
};

namespace weir::jit::c {
namespace {

// The C headers repeat what they cannot include.
template <typename Enum>
constexpr bool matches(int number, Enum value) {
  return number == static_cast<int>(value);
}
static_assert(matches(WEIR_REF, Type::Ref) && matches(WEIR_NARROW, Type::Narrow) &&
              matches(WEIR_WEAK, Type::Weak) && matches(WEIR_WEAK + 1, kTypeCount));
static_assert(matches(WEIR_GT, Condition::Gt) && matches(WEIR_ULE, Condition::Ule) &&
              matches(WEIR_ULE + 1, kConditionNames.size()));
static_assert(matches(WEIR_TRAP_EXCEPTION, TrapKind::Exception) &&
              matches(WEIR_TRAP_UNBOUND + 1, kTrapNames.size()));
static_assert(matches(WEIR_MARKING, kMarking) && matches(WEIR_WEAK_ROOTS, kWeakRoots));
static_assert(matches(WEIR_NO_BARRIERS, preset::Collector::None));
static_assert(matches(WEIR_INLINE_PREFERRED, Inlining::Preferred));
static_assert(matches(WEIR_STAGE_EXPANDED, Stage::Expanded));
static_assert(matches(WEIR_CALLEE_HOST, Callee::Host));
static_assert(matches(WEIR_RELOCATION_ADDRESS, Relocation::Kind::Address) &&
              matches(WEIR_ORIGIN_SUPPLIED, Relocation::Origin::Supplied) &&
              matches(WEIR_CODE_ALIGNMENT, UnlinkedCode::kAlignment));
static_assert(sizeof(weir_frame_anchor) == sizeof(FrameAnchor) &&
              offsetof(weir_frame_anchor, exception) == offsetof(FrameAnchor, exception) &&
              offsetof(weir_frame_anchor, has_trapped) == offsetof(FrameAnchor, hasTrapped) &&
              offsetof(weir_frame_anchor, trap) == offsetof(FrameAnchor, trap) &&
              offsetof(weir_trap, line) == offsetof(Trap, line));

/// The one error that takes no memory to report.
weir_error* outOfMemory() {
  static weir_error error{"out of memory", {}};
  return &error;
}

weir_error* newError(std::string message) {
  auto* error = new weir_error{nullptr, std::move(message)};
  error->text = error->storage.c_str();
  return error;
}

}  // namespace

void rejectNull(std::string_view what) { throw Misuse{fmt::format("{} is NULL", what)}; }

weir_error* currentError() noexcept {
  try {
    try {
      throw;
    } catch (const Misuse& misuse) {
      // A status that arose from a lack of memory has no message.
      return misuse.message.empty() ? outOfMemory() : newError(misuse.message);
    } catch (const std::bad_alloc&) {
      return outOfMemory();
    } catch (const std::exception& exception) {
      return newError(exception.what());
    } catch (...) {
      return newError("an unknown C++ exception was thrown");
    }
  } catch (const std::bad_alloc&) {
    return outOfMemory();
  }
}

weir_buffer bufferOf(std::string_view bytes) {
  const weir_buffer buffer{new char[bytes.size() + 1], bytes.size()};
  buffer.data[bytes.copy(buffer.data, bytes.size())] = '\0';
  return buffer;
}

CompileOptions optionsOf(const weir_compile_options* options) {
  const weir_compile_options given = orDefault(options);
  CompileOptions result{.separateBarriers = given.separate_barriers,
                        .verify = given.verify,
                        .countBarriers = given.count_barriers};
  if (given.passes != nullptr) result.passes = given.passes;
  return result;
}

}  // namespace weir::jit::c

const char* weir_error_message(const weir_error* error) {
  return error != nullptr ? error->text : "";
}

void weir_error_free(weir_error* error) {
  if (error != weir::jit::c::outOfMemory()) delete error;
}

void weir_buffer_free(weir_buffer* buffer) {
  if (buffer != nullptr) delete[] std::exchange(*buffer, {}).data;
}

// The tables of names hold string literals.

const char* weir_type_name(weir_type type) {
  return type < weir::kTypeCount ? weir::typeName(static_cast<weir::Type>(type)).data() : nullptr;
}

const char* weir_op_name(weir_op op) {
  return op < weir::kOpTable.size() ? weir::kOpTable[op].name.data() : nullptr;
}

const char* weir_trap_name(uint8_t kind) {
  return kind < weir::kTrapNames.size() ? weir::kTrapNames[kind].data() : nullptr;
}
