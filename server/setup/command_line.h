#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "server/setup/machine.h"
#include "server/setup/options.h"

namespace saekin::server {

// Reads the arguments that follow the program's name. Returns nothing if they ask for the help or
// the version, which is then written to `out`. Throws std::runtime_error with a one-line message.
std::optional<Options> parse_command_line(std::vector<std::string> arguments,
                                          const Machine& machine, std::ostream& out);

}  // namespace saekin::server
