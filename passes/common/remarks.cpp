#include "passes/common/remarks.h"

namespace weir {

void Remarks::noteBarriers(const GcModel& model, const Function& function) {
  Barriers& barriers = barriers_[&function];
  barriers.clear();
  for (const NodeId id : function.nodeIds()) {
    const Node& node = function[id];
    if (node.op != Op::Barrier || function[node.control].version != Version::Shared) continue;
    ++totals_.inserted;
    barriers[id].entry = static_cast<uint32_t>(entries_.size());
    if (!wantsEntries()) continue;
    const Barrier& barrier = model.barrierOf(node);
    entries_.push_back({.kind = Remark::Kind::Kept,
                        .function = function.name(),
                        .line = node.line,
                        .barrier = barrier.name,
                        .reason = node.guard() == Guard::None ? "no state guards it"
                                                              : "it was not offered for coalescing",
                        .mask = barrier.mask});
  }
}

void Remarks::noteSurvivors(const Function& function) {
  for (const auto& [id, tracked] : barriers_[&function]) {
    if (function[id].op != Op::Barrier) elided(function, id, "dead code");
  }
  barriers_.erase(&function);
}

Remarks::Tracked* Remarks::findOpen(const Function& function, NodeId barrier) {
  Barriers& barriers = barriers_[&function];
  const auto found = barriers.find(barrier);
  return found == barriers.end() || found->second.isSettled ? nullptr : &found->second;
}

Remark* Remarks::settle(const Function& function, NodeId barrier, uint64_t& total) {
  Tracked* tracked = findOpen(function, barrier);
  if (tracked == nullptr) return nullptr;
  tracked->isSettled = true;
  ++total;
  return wantsEntries() ? &entries_[tracked->entry] : nullptr;
}

void Remarks::elided(const Function& function, NodeId barrier, std::string_view rule) {
  if (Remark* remark = settle(function, barrier, totals_.elided)) {
    remark->kind = Remark::Kind::Elided;
    remark->reason = rule;
  }
}

void Remarks::merged(const Function& function, NodeId barrier, uint32_t test) {
  if (Remark* remark = settle(function, barrier, totals_.merged)) {
    remark->kind = Remark::Kind::Merged;
    remark->reason.clear();
    remark->test = test;
  }
}

void Remarks::kept(const Function& function, NodeId barrier, std::string_view reason) {
  if (const Tracked* tracked = wantsEntries() ? findOpen(function, barrier) : nullptr) {
    entries_[tracked->entry].reason = reason;
  }
}

uint32_t Remarks::addTest(const Function& function, uint32_t line, StateMask mask) {
  const auto test = static_cast<uint32_t>(++totals_.tests);
  if (wantsEntries()) {
    entries_.push_back({.kind = Remark::Kind::Test,
                        .function = function.name(),
                        .line = line,
                        .test = test,
                        .mask = mask});
  }
  return test;
}

void Remarks::ended(const Function& function, uint32_t line, uint32_t test, std::string cause) {
  entries_.push_back({.kind = Remark::Kind::End,
                      .function = function.name(),
                      .line = line,
                      .reason = std::move(cause),
                      .test = test});
}

}  // namespace weir
