#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "server/setup/option_table.h"

namespace saekin::server {

// Reads flags. Returns nothing if they ask for the help or the version, which is then written to
// `out`. Throws std::runtime_error with a one-line message.
std::optional<std::vector<Setting>> read_command_line(std::vector<std::string> arguments,
                                                      std::ostream& out);

}  // namespace saekin::server
