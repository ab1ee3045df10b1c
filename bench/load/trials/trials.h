#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "bench/load/settings.h"

namespace saekin::load {

struct TrialResult {
  std::string name;
  std::string story;
  std::optional<size_t> anomalies;  // nothing if the server does not suit the trial
  std::string meaning;              // of the count, or what the trial needs
};

// Provokes each fault of hand-written lookups. The last of them fills the server's memory.
std::vector<TrialResult> run_trials(const Settings& settings);

}  // namespace saekin::load
