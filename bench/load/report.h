#pragma once

#include <string>

#include "bench/load/runner.h"
#include "bench/load/settings.h"

namespace saekin::load {

// The result as text to read or, if the settings ask, as JSON. It ends with a newline.
std::string format_report(const Settings& settings, const Outcome& outcome);

}  // namespace saekin::load
