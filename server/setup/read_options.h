#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "server/setup/environment.h"
#include "server/setup/machine.h"
#include "server/setup/options.h"

namespace saekin::server {

// Takes each option from the arguments that follow the program's name, else the environment, else
// the config file, else the machine. Returns nothing if the arguments ask for the help or the
// version, which is then written to `out`. Throws std::runtime_error with a one-line message.
std::optional<Options> read_options(std::vector<std::string> arguments,
                                    const Environment& environment, const Machine& machine,
                                    std::ostream& out);

}  // namespace saekin::server
