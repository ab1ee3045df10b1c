#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "server/replication/safety_rule.h"

namespace saekin::simulation {

// Runs a cluster through random faults, and then lets it recover. Returns the first violation: a
// lost write, a stale read, or a cluster that does not recover. A trace goes to standard output.
std::optional<std::string> simulate(uint64_t seed, server::replication::SafetyRule omitted,
                                    bool is_traced = false);

}  // namespace saekin::simulation
