// What every function of the C API does at its edge: check pointers, convert, and catch.
#pragma once

#include <bit>
#include <span>
#include <string>

#include <llvm/ADT/SmallVector.h>

#include "jit/api/state.h"
#include "weir/weir_c.h"

struct weir_model {
  weir::jit::Model model;
};
struct weir_module {
  weir::jit::Module module;
};
struct weir_engine {
  weir::jit::Engine engine;
};
struct weir_code {
  weir::jit::Code code;
};

namespace weir::jit::c {

[[noreturn]] void rejectNull(std::string_view what);

template <typename T>
T& required(T* pointer, std::string_view what) {
  if (pointer == nullptr) rejectNull(what);
  return *pointer;
}

inline const Module& moduleOf(const weir_module* module) {
  return required(module, "the module").module;
}
template <typename Wrapper>
auto& engineOf(Wrapper* engine) {
  return required(engine, "the engine").engine;
}

/// A place for a result. It is cleared, so that it holds nothing stale after a failure.
template <typename T>
T& output(T* pointer) {
  return required(pointer, "the place for the result") = T{};
}

template <typename T>
T orDefault(const T* options) {
  return options != nullptr ? *options : T{};
}

inline std::string_view stringOf(const char* text, std::string_view what) {
  return &required(text, what);
}
inline std::string_view orEmpty(const char* text) { return text != nullptr ? text : ""; }

template <typename T>
std::span<T> arrayOf(T* items, size_t count) {
  if (items == nullptr && count != 0) rejectNull("an array");
  return {items, count};
}

/// For handles and types, which have the same bits in both languages.
template <typename To, typename From>
llvm::SmallVector<To, 8> listOf(const From* items, size_t count) {
  llvm::SmallVector<To, 8> list;
  for (const From item : arrayOf(items, count)) list.push_back(std::bit_cast<To>(item));
  return list;
}

/// Writes what fits of `items` into the caller's array, and gives their number.
template <typename Items, typename T, typename Convert>
size_t writeOut(const Items& items, T* array, size_t capacity, Convert convert) {
  const std::span<T> room = arrayOf(array, capacity);
  for (size_t i = 0; i < std::min(items.size(), capacity); ++i) room[i] = convert(items[i]);
  return items.size();
}

/// Throws a failure, for reporting() to catch.
inline void check(const absl::Status& status) {
  if (!status.ok()) throw Misuse{std::string(status.message())};
}

template <typename T>
T valueOf(absl::StatusOr<T> result) {
  check(result.status());
  return *std::move(result);
}

/// Describes the exception that is being handled.
weir_error* currentError() noexcept;

template <typename Action>
weir_error* reporting(Action action) noexcept {
  try {
    action();
    return nullptr;
  } catch (...) {
    return currentError();
  }
}

/// For a function that has nowhere to report: a failure gives zero.
template <typename Action>
auto orZero(Action action) noexcept -> decltype(action()) {
  try {
    return action();
  } catch (...) {
    return decltype(action())();
  }
}

weir_buffer bufferOf(std::string_view bytes);
CompileOptions optionsOf(const weir_compile_options* options);

}  // namespace weir::jit::c
