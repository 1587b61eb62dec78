#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace weir::interp {

/// What an interpreter executed, in the program and in the model's bodies alike. The guard of a
/// barrier counts as what it expands to.
struct Counts {
  using ByName = std::map<std::string, uint64_t, std::less<>>;

  uint64_t stateTests = 0;  // Reads of one flag, and masked tests of the state word.
  uint64_t loads = 0;       // An atomic update is both a load and a store.
  uint64_t stores = 0;      // Not those that initialise an object, until they are expanded.
  uint64_t branches = 0;
  uint64_t barrierBodies = 0;  // Barrier nodes whose guard passed.
  ByName runtimeCalls;         // For every runtime entry of the model.
  ByName regions;              // For every name of a region that ran.

  uint64_t callsOf(std::string_view entry) const { return lookUp(runtimeCalls, entry); }
  uint64_t runsOf(std::string_view region) const { return lookUp(regions, region); }

  Counts& operator+=(const Counts& other) {
    stateTests += other.stateTests;
    loads += other.loads;
    stores += other.stores;
    branches += other.branches;
    barrierBodies += other.barrierBodies;
    for (const auto& [name, count] : other.runtimeCalls) runtimeCalls[name] += count;
    for (const auto& [name, count] : other.regions) regions[name] += count;
    return *this;
  }

 private:
  static uint64_t lookUp(const ByName& counts, std::string_view name) {
    const auto found = counts.find(name);
    return found == counts.end() ? 0 : found->second;
  }
};

}  // namespace weir::interp
