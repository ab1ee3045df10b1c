#pragma once

#include "server/setup/options.h"

namespace saekin::server {

// Serves clients until SIGTERM or SIGINT, then finishes the replies under way and returns.
// Throws, before it has logged anything, if it cannot start.
void serve(const Options& options);

}  // namespace saekin::server
