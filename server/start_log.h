#pragma once

#include <deque>
#include <string>

#include "server/network/listener.h"
#include "server/setup/options.h"

namespace saekin::server {

// Writes the TCP ports in memcached's format. Test suites wait for this file after `-p -1`.
void write_port_file(const std::string& path, const std::deque<Listener>& listeners);

// Logs notices and warnings about the configuration, then the listening addresses, then the limits.
void log_start(const Options& options, const std::deque<Listener>& listeners,
               bool has_applied_rules);

}  // namespace saekin::server
