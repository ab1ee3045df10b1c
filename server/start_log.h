#pragma once

#include <deque>

#include "server/network/listener.h"
#include "server/setup/options.h"

namespace saekin::server {

// Logs what an operator should look at, then the addresses, and last the limits in force.
void log_start(const Options& options, const std::deque<Listener>& listeners);

}  // namespace saekin::server
