#pragma once

#include <span>
#include <string>

#include "bench/load/runner.h"
#include "bench/load/settings.h"
#include "bench/load/trials/trials.h"

namespace saekin::load {

// The result as text to read or, if the settings ask, as JSON. It ends with a newline.
std::string format_report(const Settings& settings, const Outcome& outcome);
std::string format_report(const Settings& settings, std::span<const TrialResult> trials);

}  // namespace saekin::load
