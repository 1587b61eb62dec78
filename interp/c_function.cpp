// Both targets are little-endian, so a value of any type starts at the address of its 64 bits.
#include "interp/c_function.h"

#include <bit>
#include <cstring>
#include <ffi.h>
#include <new>

#include <llvm/ADT/SmallVector.h>

namespace weir::interp {
namespace {

ffi_type* describe(Type type, RefEncoding refs) {
  switch (type) {
    case Type::Void: return &ffi_type_void;
    case Type::Bool: return &ffi_type_uint8;
    case Type::I32: return &ffi_type_uint32;
    case Type::F32: return &ffi_type_float;
    case Type::F64: return &ffi_type_double;
    case Type::Narrow: return refs.mode == RefMode::Wide ? &ffi_type_uint64 : &ffi_type_uint32;
    default: return &ffi_type_uint64;
  }
}

/// A signature as libffi wants it. It points into itself.
struct Interface {
  explicit Interface(const CSignature& signature) {
    for (const Type type : signature.parameters) types.push_back(describe(type, signature.refs));
    ffi_prep_cif(&cif, FFI_DEFAULT_ABI, static_cast<unsigned>(types.size()),
                 describe(signature.result, signature.refs), types.data());
  }
  Interface(const Interface&) = delete;
  Interface& operator=(const Interface&) = delete;
  ~Interface() = default;

  llvm::SmallVector<ffi_type*, 8> types;
  ffi_cif cif{};
};

}  // namespace

uint64_t callC(const void* function, const CSignature& signature,
               std::span<const uint64_t> arguments) {
  Interface interface(signature);
  llvm::SmallVector<uint64_t, 8> values(arguments.begin(), arguments.end());
  llvm::SmallVector<void*, 8> pointers;
  for (uint64_t& value : values) pointers.push_back(&value);
  uint64_t result = 0;
  ffi_call(&interface.cif, std::bit_cast<void (*)()>(function), &result, pointers.data());
  return result;
}

struct CFunction::Closure {
  static void run(ffi_cif* cif, void* result, void** arguments, void* self) {
    llvm::SmallVector<uint64_t, 8> values(cif->nargs);
    for (size_t i = 0; i < values.size(); ++i) {
      std::memcpy(&values[i], arguments[i], cif->arg_types[i]->size);
    }
    const uint64_t bits = static_cast<Closure*>(self)->body(values);
    // libffi wants a whole word for an integer of any size.
    if (cif->rtype == &ffi_type_void) return;
    std::memcpy(result, &bits, cif->rtype == &ffi_type_float ? sizeof(float) : sizeof bits);
  }

  Closure(const CSignature& signature, Body chosen)
      : interface(signature),
        body(std::move(chosen)),
        memory(ffi_closure_alloc(sizeof(ffi_closure), &code), ffi_closure_free) {
    if (memory == nullptr) throw std::bad_alloc();
    ffi_prep_closure_loc(static_cast<ffi_closure*>(memory.get()), &interface.cif, run, this, code);
  }

  Interface interface;
  Body body;
  void* code = nullptr;
  std::unique_ptr<void, void (*)(void*)> memory;
};

CFunction::CFunction(const CSignature& signature, Body body)
    : closure_(std::make_unique<Closure>(signature, std::move(body))) {}

CFunction::~CFunction() = default;

const void* CFunction::address() const { return closure_->code; }

}  // namespace weir::interp
