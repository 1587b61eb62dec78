#include "jit/api/c/bridge.h"

using namespace weir::jit;
using namespace weir::jit::c;

namespace {

weir_root rootOf(const Root& root) {
  return {root.offset, root.reg ? static_cast<int8_t>(*root.reg) : int8_t{-1}, root.isNarrow};
}

weir_stack_map mapOf(const StackMap& map, weir_root* roots, size_t capacity) {
  return {map.returnOffset, map.frameSize, map.line, roots,
          writeOut(map.roots, roots, capacity, rootOf)};
}

/// The C view of some code, with all that it points to.
class UnlinkedView : public weir_unlinked_code {
 public:
  explicit UnlinkedView(const UnlinkedCode& code) : code_(code), source_(code.functions()) {
    for (const UnlinkedFunction& function : source_) {
      std::vector<weir_relocation>& relocations = relocations_.emplace_back();
      for (const Relocation& relocation : function.relocations) {
        relocations.push_back({relocation.end, static_cast<uint8_t>(relocation.kind),
                               static_cast<uint8_t>(relocation.origin), relocation.name.c_str()});
      }
      std::vector<weir_stack_map>& maps = maps_.emplace_back();
      for (const StackMap& map : function.stackMaps) {
        maps.push_back(mapOf(map, roots_.emplace_back(map.roots.size()).data(), map.roots.size()));
      }
      functions_.push_back({function.name.c_str(), function.bytes.data(), function.bytes.size(),
                            relocations.data(), relocations.size(), maps.data(), maps.size()});
    }
    static_cast<weir_unlinked_code&>(*this) = {code.size(), functions_.data(), functions_.size()};
  }

  const UnlinkedCode& code() const { return code_; }

 private:
  UnlinkedCode code_;
  std::vector<UnlinkedFunction> source_;
  std::vector<weir_unlinked_function> functions_;
  std::vector<std::vector<weir_relocation>> relocations_;
  std::vector<std::vector<weir_stack_map>> maps_;
  std::vector<std::vector<weir_root>> roots_;
};

}  // namespace

bool weir_stack_map_at(const weir_engine* engine, uintptr_t returnAddress, weir_stack_map* map,
                       weir_root* roots, size_t capacity) {
  return orZero([&] {
    weir_stack_map& result = output(map);
    const std::optional<StackMap> found = engineOf(engine).stackMapAt(returnAddress);
    if (found) result = mapOf(*found, roots, capacity);
    return found.has_value();
  });
}

weir_error* weir_compile_unlinked(weir_engine* engine, const weir_module* module,
                                  const weir_compile_options* options,
                                  weir_unlinked_code** unlinked) {
  return reporting([&] {
    weir_unlinked_code*& result = output(unlinked);
    result = new UnlinkedView(
        valueOf(engineOf(engine).compileUnlinked(moduleOf(module), optionsOf(options))));
  });
}

void weir_unlinked_code_free(weir_unlinked_code* unlinked) {
  delete static_cast<UnlinkedView*>(unlinked);
}

weir_error* weir_link(weir_engine* engine, const weir_unlinked_code* unlinked, void* buffer,
                      size_t size, uintptr_t address, weir_code** code) {
  return reporting([&] {
    weir_code*& result = output(code);
    const auto& view = static_cast<const UnlinkedView&>(required(unlinked, "the unlinked code"));
    result = new weir_code{valueOf(
        engineOf(engine).link(view.code(), arrayOf(static_cast<uint8_t*>(buffer), size), address))};
  });
}
