#include "server/setup/cluster_options.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <stdexcept>

#include "server/replication/state.h"
#include "server/setup/strings.h"
#include "server/setup/values.h"
#include "storage/base/numbers.h"

namespace saekin::server {
namespace {

bool is_loopback(const std::string& host) {
  return host == "localhost" || host == "::1" || host.starts_with("127.");
}

bool is_every_address(const std::string& host) {
  return host == ListenAddress::every_address || host == "0.0.0.0" || host == "::";
}

void require(bool holds, const char* otherwise) {
  if (!holds) {
    throw std::runtime_error(otherwise);
  }
}

void complete_addresses(ClusterOptions& cluster) {
  if (cluster.peer_advertise.host.empty()) {
    require(!is_every_address(cluster.peer_listen.host),
            "--peer-listen names every address, so give the one to use with --peer-advertise");
    cluster.peer_advertise = cluster.peer_listen;
  }
  if (cluster.advertised_host.empty()) {
    cluster.advertised_host = cluster.peer_advertise.host;
  }
  require(is_loopback(cluster.peer_listen.host) || cluster.uses_tls() || cluster.is_insecure,
          "whoever reaches --peer-listen can read all the data: give --peer-ca, --peer-cert and "
          "--peer-key, or --peer-insecure on a network that you trust");
}

}  // namespace

std::string parse_cluster_name(std::string_view text) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
  };
  if (text.size() > replication::name_bytes_max || !std::ranges::all_of(text, is_allowed)) {
    throw std::invalid_argument("a name is 1 to 63 of A-Z, a-z, 0-9 and . _ -");
  }
  return std::string(text);
}

std::vector<Url> parse_etcd_urls(std::string_view text) {
  std::vector<Url> urls;
  for (std::string url : split(to_lower(text), ", ")) {
    url.erase(url.find_last_not_of('/') + 1);
    const bool uses_tls = url.starts_with("https://");
    const std::string authority = url.substr(url.find_last_of('/') + 1);
    if (url != Url{uses_tls, authority, {}}.text() || authority.find('@') != std::string::npos) {
      throw std::invalid_argument("expected URLs such as http://127.0.0.1:2379, joined by commas");
    }
    const ListenAddress address = parse_addresses(authority).front();
    const uint16_t port = address.port.value_or(uses_tls ? 443 : 80);
    urls.push_back({uses_tls, authority, {address.host, port}});
  }
  return urls;
}

HostAndPort parse_peer_address(std::string_view text) {
  const std::vector<ListenAddress> addresses = parse_addresses(text);
  if (addresses.size() != 1 || addresses.front().port == 0 || addresses.front().without_tls) {
    throw std::invalid_argument("expected one address, as HOST or HOST:PORT");
  }
  return {addresses.front().host, addresses.front().port.value_or(default_peer_port)};
}

std::chrono::milliseconds parse_failover_timeout(std::string_view text) {
  const double seconds = storage::number_in<double>(text).value_or(0);
  if (std::isnan(seconds) || seconds < 0.5 || seconds > 60) {
    throw std::invalid_argument("expected a number of seconds from 0.5 to 60");
  }
  return std::chrono::milliseconds(static_cast<int64_t>(seconds * 1000));
}

void complete_cluster_options(Options& options) {
  ClusterOptions& cluster = options.cluster;
  if (!cluster.is_enabled()) {
    require(options.job < Job::cluster_status && cluster.etcd_urls.empty() && !cluster.creates &&
                !cluster.changes_rules && !cluster.replica_port,
            "the options of a cluster need its name: give --cluster NAME");
    return;
  }
  if (options.job == Job::check || options.job == Job::back_up || options.job == Job::salvage) {
    return;
  }
  require(!cluster.etcd_urls.empty(), "--cluster needs etcd: give --etcd URLS");
  const bool has_no_file = cluster.peer_ca_file.empty() && cluster.peer_cert_file.empty() &&
                           cluster.peer_key_file.empty();
  require(has_no_file || (!cluster.peer_ca_file.empty() && !cluster.peer_cert_file.empty()),
          "TLS between nodes needs both --peer-ca and --peer-cert");
  if (options.job == Job::serve || options.job == Job::force_leader) {
    require(!cluster.node.empty(), "--cluster needs this node's name: give --node NAME");
    require(!options.data_dir.empty(), "--cluster needs a data folder: give --data-dir DIR");
    complete_addresses(cluster);
  }
  require(!cluster.replica_port || options.unix_socket.empty(),
          "--replica-port needs TCP, and -s turns that off");
}

}  // namespace saekin::server
