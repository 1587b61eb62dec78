#include <map>
#include <mutex>

#include "jit/debug/observers.h"
#include "jit/elf/call_frames.h"
#include "jit/elf/elf_file.h"
#include "jit/targets.h"

namespace weir {
namespace {

enum Action : uint8_t { kRegister = 1, kUnregister = 2 };

// The list is the process's, so its lock cannot belong to an engine.
std::mutex& listMutex() {
  static std::mutex mutex;
  return mutex;
}

std::string describe(const backend::ElfFacts& facts, const InstalledCode& code) {
  elf::File file(facts.machine);
  const elf::Section& text = file.addSection({.name = ".text",
                                              .type = SHT_NOBITS,
                                              .flags = SHF_ALLOC | SHF_EXECINSTR,
                                              .address = code.address(),
                                              .zeroSize = code.memory.size()});
  elf::Bytes& unwinding = file.addSection({.name = ".eh_frame", .flags = 0}).bytes;
  elf::CallFrames frames(facts, elf::CallFrames::Addresses::Absolute64, unwinding);
  for (const InstalledFunction& function : code.functions) {
    if (function.code.empty()) continue;
    file.addSymbol({function.name, STB_GLOBAL, STT_FUNC, text.index,
                    function.address() - code.address(), function.code.size()});
    unwinding.set(frames.add(function.tables.frame, function.code.size()), function.address());
  }
  return file.finish();
}

class GdbObserver final : public CodeObserver {
 public:
  GdbObserver(const backend::ElfFacts& facts, weir_gdb_interface gdb) : facts_(facts), gdb_(gdb) {}

  void onInstalled(const InstalledCode& code, std::span<const uint8_t> /*bytes*/) override {
    std::string object = describe(facts_, code);
    const std::scoped_lock lock(listMutex());
    auto& [entry, bytes] = registered_[&code];
    bytes = std::move(object);
    entry = {gdb_.descriptor->first, nullptr, bytes.data(), bytes.size()};
    if (entry.next != nullptr) entry.next->previous = &entry;
    gdb_.descriptor->first = &entry;
    notify(kRegister, entry);
  }

  void onFreed(const InstalledCode& code) override {
    const std::scoped_lock lock(listMutex());
    weir_gdb_entry& entry = registered_[&code].first;
    (entry.previous != nullptr ? entry.previous->next : gdb_.descriptor->first) = entry.next;
    if (entry.next != nullptr) entry.next->previous = entry.previous;
    notify(kUnregister, entry);
    registered_.erase(&code);
  }

 private:
  void notify(Action action, weir_gdb_entry& entry) const {
    gdb_.descriptor->action = action;
    gdb_.descriptor->relevant = &entry;
    gdb_.notify();
  }

  const backend::ElfFacts& facts_;
  weir_gdb_interface gdb_;
  std::map<const InstalledCode*, std::pair<weir_gdb_entry, std::string>> registered_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<CodeObserver>> createGdbObserver(weir_gdb_interface gdb) {
  if (gdb.descriptor == nullptr || gdb.notify == nullptr)
    return absl::InvalidArgumentError("the GDB interface must come from weir_gdb()");
  const auto target = targetFor(backend::kHostArchitecture);
  if (!target.ok()) return target.status();
  return std::make_shared<GdbObserver>((*target)->elf, gdb);
}

}  // namespace weir
