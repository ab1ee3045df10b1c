#pragma once

#include <prometheus/counter.h>
#include <prometheus/registry.h>
#include <prometheus/summary.h>

#include <set>

#include <asio/ip/address.hpp>

#include "server/monitoring/metrics.h"
#include "server/network/http_server.h"
#include "server/security/credentials.h"

namespace saekin::server {

// Serves /metrics over HTTP, and /leader, /replica and /ready for load balancers.
class MetricsPort {
 public:
  // Throws std::runtime_error if it cannot listen.
  MetricsPort(const std::set<asio::ip::address>& hosts, const MetricsOptions& options,
              const Credentials& credentials, Statistics& statistics, const ClusterView* cluster);

 private:
  protocol::http::Response answer(const protocol::http::Request& request);
  std::optional<bool> check(const std::string& path) const;
  std::string scrape();

  const bool requires_login_;
  const Credentials& credentials_;
  const ClusterView* const cluster_;  // This is null on a single node.
  const Metrics metrics_;
  Counters& counters_;

  // These describe the scrapes themselves, under the names that prometheus-cpp gives them.
  prometheus::Registry registry_;
  prometheus::Counter& scrapes_;
  prometheus::Counter& scraped_bytes_;
  prometheus::Summary& scrape_microseconds_;

  std::optional<HttpServer> server_;  // This comes last, because its thread uses the rest.
};

}  // namespace saekin::server
