#include "server/monitoring/metrics_port.h"

#include <prometheus/text_serializer.h>

#include <chrono>
#include <stdexcept>
#include <vector>

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

namespace saekin::server {
namespace {

using protocol::http::Request;
using protocol::http::Response;
using protocol::http::Status;

prometheus::Counter& add_counter(prometheus::Registry& registry, const std::string& name,
                                 const std::string& help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry).Add({});
}

prometheus::Summary& add_summary(prometheus::Registry& registry, const std::string& name,
                                 const std::string& help) {
  const prometheus::Summary::Quantiles quantiles{{0.5, 0.05}, {0.9, 0.01}, {0.99, 0.001}};
  return prometheus::BuildSummary().Name(name).Help(help).Register(registry).Add({}, quantiles);
}

}  // namespace

MetricsPort::MetricsPort(const std::set<asio::ip::address>& hosts, const MetricsOptions& options,
                         const Credentials& credentials, Statistics& statistics,
                         const ClusterView* cluster)
    : requires_login_(options.requires_login),
      credentials_(credentials),
      cluster_(cluster),
      metrics_(statistics),
      counters_(statistics.add_thread()),
      scrapes_(add_counter(registry_, "exposer_scrapes_total", "Scrapes of this port")),
      scraped_bytes_(add_counter(registry_, "exposer_transferred_bytes_total", "Bytes scraped")),
      scrape_microseconds_(
          add_summary(registry_, "exposer_request_latencies", "Microseconds for each scrape")) {
  std::vector<asio::ip::tcp::endpoint> endpoints;
  std::vector<std::string> addresses;
  addresses.reserve(hosts.size());
  for (const asio::ip::address& host : hosts) {
    addresses.push_back(describe(endpoints.emplace_back(host, options.port.value())));
  }
  const auto tls_context = [this, requires_tls = options.requires_tls] {
    return requires_tls ? credentials_.tls_context() : nullptr;
  };
  try {
    server_.emplace(endpoints, tls_context,
                    [this](const Request& request) { return answer(request); });
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        fmt::format("cannot serve metrics on {}: {}", fmt::join(addresses, ", "), error.what()));
  }
  spdlog::info("serving /metrics on {}", fmt::join(addresses, ", "));
}

// Returns nothing if the path is not that of a check. A single node is its own leader.
std::optional<bool> MetricsPort::check(const std::string& path) const {
  const bool leads = cluster_ == nullptr || cluster_->is_serving_leader();
  const bool follows = cluster_ != nullptr && cluster_->is_ready_follower();
  if (path == "/leader" || path == "/replica") {
    return path == "/leader" ? leads : follows;
  }
  return path == "/ready" ? std::optional(leads || follows) : std::nullopt;
}

// A check needs no login. It takes any method, because HAProxy's default is OPTIONS.
Response MetricsPort::answer(const Request& request) {
  if (const std::optional<bool> holds = check(request.path)) {
    return {*holds ? Status::ok : Status::unavailable, *holds ? "yes\n" : "no\n"};
  }
  if (request.path != "/metrics" && !request.path.starts_with("/metrics/")) {
    return {Status::not_found, "this port serves /metrics, /leader, /replica and /ready\n"};
  }
  if (request.method != "GET" && request.method != "HEAD") {
    return {.status = Status::method_not_allowed, .other_fields = {{"Allow", "GET, HEAD"}}};
  }
  if (requires_login_ && !credentials_.users()->accepts(request.user, request.password)) {
    if (!request.user.empty()) {  // Many clients send their login only after they are asked.
      counters_.add(Counter::auth_cmds);
      counters_.add(Counter::auth_errors);
      spdlog::debug("a login on the metrics port failed");
    }
    return {.status = Status::unauthorized,
            .body = "log in as one of the server's users\n",
            .other_fields = {{"WWW-Authenticate", R"(Basic realm="saekin", charset="UTF-8")"}}};
  }
  return {Status::ok, scrape(), "text/plain; version=0.0.4; charset=utf-8"};
}

std::string MetricsPort::scrape() {
  const auto started_at = std::chrono::steady_clock::now();
  const prometheus::TextSerializer serializer;
  std::string text = serializer.Serialize(registry_.Collect());
  text += serializer.Serialize(metrics_.Collect());

  const std::chrono::duration<double, std::micro> time =
      std::chrono::steady_clock::now() - started_at;
  scrape_microseconds_.Observe(time.count());
  scraped_bytes_.Increment(static_cast<double>(text.size()));
  scrapes_.Increment();
  return text;
}

}  // namespace saekin::server
