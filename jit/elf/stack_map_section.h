#pragma once

#include "backend/object_code.h"
#include "jit/elf/bytes.h"

namespace weir::elf {

/// Appends a function's tables, as weir/object_file.h lays them out. Gives the offset of its
/// relative address, which the caller fills in.
size_t addStackMaps(const backend::ObjectCode& code, Bytes& out);

}  // namespace weir::elf
