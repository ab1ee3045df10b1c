#pragma once

#include <chrono>

#include "bench/load/settings.h"
#include "bench/load/tally.h"
#include "bench/load/workloads/workload.h"

namespace saekin::load {

struct Outcome {
  Tally tally;
  std::chrono::duration<double> elapsed{};
};

// Connects, runs the workload on the settings' threads, and prints progress each second to standard
// error. Throws std::runtime_error if the server cannot be reached, or stops answering.
Outcome run(const Settings& settings, Workload& workload);

}  // namespace saekin::load
