#pragma once

#include <cstddef>

namespace saekin::server {

// Sends the log to standard error.
void start_logging(size_t verbosity);

// 1 adds clients' mistakes to the log, and 2 or more, every connection. Thread-safe.
void set_verbosity(size_t verbosity);
size_t verbosity();

}  // namespace saekin::server
