#include "jit/debug/observers.h"

namespace weir {

absl::Status attachTools(Engine& engine, weir_gdb_interface gdb, const std::string& perfFolder) {
  const auto attach = [&](const absl::StatusOr<std::shared_ptr<CodeObserver>>& observer) {
    if (observer.ok()) engine.addObserver(*observer);
    return observer.status();
  };
  const bool wantsGdb = gdb.descriptor != nullptr || gdb.notify != nullptr;
  if (!wantsGdb && perfFolder.empty()) return absl::OkStatus();
  if (engine.isSimulated())
    return absl::InvalidArgumentError("GDB and perf cannot see code that runs in the simulator");
  absl::Status status;
  if (wantsGdb) status.Update(attach(createGdbObserver(gdb)));
  if (!perfFolder.empty()) status.Update(attach(createPerfObserver(perfFolder)));
  return status;
}

}  // namespace weir
