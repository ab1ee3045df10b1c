#pragma once

#include <ostream>

#include "server/setup/options.h"

namespace saekin::server {

// Checks, backs up or salvages the data folder, which it only reads, and says what it has done.
// Throws std::runtime_error on failure, and on damage unless the job is to salvage.
void run_folder_job(const Options& options, std::ostream& out);

}  // namespace saekin::server
