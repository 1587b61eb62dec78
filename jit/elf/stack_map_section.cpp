#include "jit/elf/stack_map_section.h"

#include <cstddef>

#include "backend/stubs.h"
#include "weir/object_file.h"

namespace weir::elf {

using backend::Site;

static_assert(WEIR_IN_FRAME == indexOf(backend::Register::None));
static_assert(sizeof(weir_exit_frame) == sizeof(backend::ExitFrame));
static_assert(offsetof(weir_trap_frame, exit) == offsetof(backend::DispatchFrame, exit));

size_t addStackMaps(const backend::ObjectCode& code, Bytes& out) {
  const backend::CodeTables& tables = code.tables;
  const size_t start = out.size();
  out.add(weir_function_map{.version = WEIR_STACK_MAP_VERSION,
                            .code_size = static_cast<uint32_t>(code.bytes.size()),
                            .site_count = static_cast<uint32_t>(tables.sites.size())});
  for (const Site& site : tables.sites) {
    const bool traps = site.kind == Site::Kind::Trap || site.kind == Site::Kind::Fault;
    out.add(weir_map_site{
        .return_offset = site.returnOffset,
        .frame_size = site.frameSize,
        .line = site.line,
        .first_root = static_cast<uint32_t>(tables.frame.saved.size() + site.roots.first),
        .root_count = site.roots.size(),
        .saved_count = site.savedCount,
        .is_safepoint = static_cast<uint8_t>(site.hasStackMap()),
        .trap = static_cast<uint8_t>(traps ? static_cast<int>(site.trap) + 1 : 0)});
  }
  const auto addPlace = [&](int32_t offset, backend::Register reg, bool isNarrow) {
    out.add(weir_map_place{offset, static_cast<uint16_t>(indexOf(reg)),
                           static_cast<uint16_t>(isNarrow)});
  };
  for (const auto& [reg, offset] : tables.frame.saved) addPlace(offset, reg, false);
  for (const auto& [offset, reg, isNarrow] : tables.roots) addPlace(offset, reg, isNarrow);
  out.set(start + offsetof(weir_function_map, size), static_cast<uint32_t>(out.size() - start));
  return start + offsetof(weir_function_map, code);
}

}  // namespace weir::elf
