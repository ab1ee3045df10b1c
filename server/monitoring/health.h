#pragma once

#include <ostream>

#include "server/setup/options.h"

namespace saekin::server {

// Asks the server that these options describe for its version, which takes no login. Throws
// std::runtime_error unless a worker answers. If that takes 5 seconds, it ends the process with 1.
void check_health(const Options& options, std::ostream& out);

}  // namespace saekin::server
