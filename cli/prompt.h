#pragma once

#include "cli/local/failure.h"
#include "cli/remote/server.h"

namespace saekin::cli {

// Runs the commands that are typed at the terminal, or else the lines of standard input. In that
// case it stops at the first failure other than a missing key, and returns the last failure's code.
ExitCode run_prompt(const Server& server);

}  // namespace saekin::cli
