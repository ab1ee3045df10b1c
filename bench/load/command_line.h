#pragma once

#include <optional>

#include "bench/load/settings.h"

namespace saekin::load {

// Returns nothing if the help was asked for, and has been printed. Throws std::runtime_error with a
// one-line message.
std::optional<Settings> parse_command_line(int argc, const char* const* argv);

}  // namespace saekin::load
