// Which configurations a program runs in.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tests/unit/support/configuration.h"

namespace weir::fuzz {

using test::Configuration;
using test::Form;

/// Compiled for the host, with no collector at work and no barrier coalesced.
Configuration plainConfiguration();
/// The same, but with a collector held in one phase.
Configuration heldConfiguration(preset::Collector collector, runtime::HeldPhase phase);

/// Without a target, most code is compiled for the host, and some is interpreted.
test::Configurations chooseConfigurations(uint64_t seed, unsigned count,
                                          std::optional<backend::Architecture> target = {});

/// Copies that each have one setting plainer.
test::Configurations simplificationsOf(const Configuration& configuration);

}  // namespace weir::fuzz
