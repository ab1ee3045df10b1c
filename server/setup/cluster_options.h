#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "server/setup/options.h"

namespace saekin::server {

// These parse the values of a cluster's options, and throw as the functions of values.h do.
std::string parse_cluster_name(std::string_view text);
std::vector<Url> parse_etcd_urls(std::string_view text);
HostAndPort parse_peer_address(std::string_view text);
std::chrono::milliseconds parse_failover_timeout(std::string_view text);

// Fills in the defaults that depend on other options. Throws std::runtime_error if the options do
// not suit each other or the job.
void complete_cluster_options(Options& options);

}  // namespace saekin::server
