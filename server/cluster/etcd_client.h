#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "server/durability/cluster_view.h"
#include "server/network/http_client.h"
#include "server/replication/state.h"
#include "server/setup/options.h"

namespace saekin::server {

// Reads and changes a cluster's keys through etcd's JSON gateway. A call blocks, and tries the URLs
// in turn for half a second each. If none answers, it throws std::runtime_error with the causes.
// Not thread-safe.
class EtcdClient {
 public:
  struct Contents {
    std::optional<replication::State> state;
    std::vector<NodeAddress> nodes;  // These are sorted by name.
    bool was_swapped = false;
  };

  // Throws std::runtime_error if the login file or a TLS file is not valid.
  explicit EtcdClient(const ClusterOptions& options);

  Contents read();
  // Returns the contents after the swap. If this throws, the swap may still be applied later.
  Contents compare_and_swap(const std::optional<replication::State>& expected,
                            const replication::State& next);
  // Reads the state, lets `change` edit it, and swaps it. It tries again if the state has changed.
  void update(const std::function<void(replication::State&)>& change);
  void register_node(const NodeAddress& address);

 private:
  nlohmann::json range_of_keys() const;
  Contents contents_in(const nlohmann::json& range) const;
  nlohmann::json call(const std::string& method, const nlohmann::json& request);
  nlohmann::json call_at(HttpClient& server, const std::string& method, const std::string& body);

  const std::string prefix_;
  std::string login_request_;  // This is empty if etcd needs no login.
  std::string token_;
  std::deque<HttpClient> servers_;
  size_t server_index_ = 0;  // This server answered last.
};

}  // namespace saekin::server
