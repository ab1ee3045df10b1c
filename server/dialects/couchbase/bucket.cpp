#include "server/dialects/couchbase/bucket.h"

#include <limits>
#include <random>
#include <vector>

#include <nlohmann/json.hpp>

namespace saekin::server {
namespace {

// The uuid is below 2^63, because some clients store it as a signed number.
uint64_t random_uuid() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>(1, std::numeric_limits<int64_t>::max())(device);
}

nlohmann::json entry_of(const replication::NodeAddress& address, bool is_this_node) {
  nlohmann::json node{{"hostname", address.client_host}, {"services", nlohmann::json::object()}};
  for (const auto& [service, port] : {std::pair{"kv", address.port}, {"kvSSL", address.tls_port}}) {
    if (port != 0) {
      node["services"][service] = port;
    }
  }
  if (is_this_node) {
    node["thisNode"] = true;
  }
  return node;
}

// Returns the index of the leader, or -1 if there is none.
int list_nodes(const replication::ClusterView::Facts& facts, const std::string& this_node,
               nlohmann::json& config) {
  config = {{"rev", facts.state.version},
            {"revEpoch", facts.state.term},
            {"nodesExt", nlohmann::json::array()}};
  int leader = -1;
  for (const replication::NodeAddress& address : facts.nodes) {
    leader =
        address.node == facts.state.leader ? static_cast<int>(config["nodesExt"].size()) : leader;
    config["nodesExt"].push_back(entry_of(address, address.node == this_node));
  }
  return leader;
}

}  // namespace

Bucket::Bucket(const Options& options, const replication::ClusterView* cluster)
    : options_(options), cluster_(cluster), uuid_(random_uuid()) {}

std::string Bucket::cluster_config(const ListenerInfo& listener_info, bool is_selected) const {
  nlohmann::json config;
  int leader = 0;
  if (cluster_ != nullptr && !options_.advertised_port && !listener_info.is_replica_port) {
    leader = list_nodes(cluster_->facts(), options_.cluster.node, config);
  } else {
    replication::NodeAddress address{.node = "", .client_host = "$HOST"};
    (listener_info.uses_tls ? address.tls_port : address.port) =
        options_.advertised_port.value_or(listener_info.port);
    config = {{"rev", 1}, {"nodesExt", nlohmann::json::array({entry_of(address, true)})}};
  }
  if (is_selected) {
    config["name"] = name();
    config["nodeLocator"] = "vbucket";
    config["bucketCapabilities"] = nlohmann::json::array({"cccp", "durableWrite", "touch"});
    config["vBucketServerMap"] = {{"numReplicas", 0},
                                  {"vBucketMap", std::vector(vbuckets, std::vector{leader})}};
  }
  return config.dump();
}

void Bucket::note_sequence_number(uint64_t number) {
  uint64_t last = last_sequence_number_;
  while (last < number && !last_sequence_number_.compare_exchange_weak(last, number)) {
  }
}

}  // namespace saekin::server
