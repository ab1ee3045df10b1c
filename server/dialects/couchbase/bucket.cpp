#include "server/dialects/couchbase/bucket.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <limits>
#include <random>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "storage/base/atomics.h"

namespace saekin::server {
namespace {

using Json = nlohmann::json;

// Without couchapi, Java takes the bucket for one that is never persisted. Without
// subdoc.ReviveDocument, a transaction commits by ordinary writes.
constexpr std::array capabilities{
    "cccp",  "collections",          "couchapi", "durableWrite", "rangeScan",
    "touch", "tombstonedUserXAttrs", "xattr"};

// The uuid is below 2^63, because some clients store it as a signed number.
uint64_t random_uuid() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>(1, std::numeric_limits<int64_t>::max())(device);
}

// Each port also takes the management calls.
Json services_of(const NodeAddress& address) {
  Json services = Json::object();
  if (address.port != 0) {
    services["kv"] = services["mgmt"] = address.port;
  }
  if (address.tls_port != 0) {
    services["kvSSL"] = services["mgmtSSL"] = address.tls_port;
  }
  return services;
}

uint16_t main_port_of(const NodeAddress& address) {
  return address.port != 0 ? address.port : address.tls_port;
}

std::string host_and_port_of(const NodeAddress& address) {
  const std::string& host = address.client_host;
  const bool is_ipv6 = host.find(':') != std::string::npos;
  return fmt::format("{}:{}", is_ipv6 ? '[' + host + ']' : host, main_port_of(address));
}

// A node that is not in sync may be dead. Python's SDK would wait for it to be ready, and Go's
// would crash in a scan. The answering node is always listed, because the SDKs for Node and Python
// abort otherwise. Go's needs the last node to have a vbucket, so the leader comes last.
std::vector<NodeAddress> nodes_to_list(ClusterView::Facts facts, const std::string& this_node) {
  const replication::State& state = facts.state;
  std::erase_if(facts.nodes, [&](const NodeAddress& address) {
    return address.node != this_node &&
           std::ranges::count(state.in_sync, address.node, &replication::Member::node) == 0;
  });
  std::ranges::stable_partition(
      facts.nodes, [&](const NodeAddress& address) { return address.node != state.leader; });
  return std::move(facts.nodes);
}

// Returns the older form of the list of nodes, which the SDKs still require.
Json list_of_nodes(const std::vector<NodeAddress>& nodes) {
  Json list = Json::array();
  for (const NodeAddress& address : nodes) {
    list.push_back(
        {{"hostname", host_and_port_of(address)}, {"ports", {{"direct", main_port_of(address)}}}});
  }
  return list;
}

}  // namespace

// An SDK takes a map only if its epoch, or else its revision, is higher than that of its own.
struct Bucket::Topology {
  uint64_t epoch;
  int64_t revision;
  std::vector<NodeAddress> nodes;
  std::string this_node{};
  std::string leader{};
};

Bucket::Bucket(const Options& options, const ClusterView* cluster)
    : options_(options), cluster_(cluster), uuid_(random_uuid()), started_at_(std::time(nullptr)) {}

std::string Bucket::cluster_config(const ListenerInfo& listener_info, bool is_selected) const {
  const auto [epoch, revision, nodes, this_node, leader] = topology(listener_info);
  Json config{{"rev", revision}, {"revEpoch", epoch}, {"nodesExt", Json::array()}};
  Json servers = Json::array();
  int leader_index = -1;
  for (const NodeAddress& address : nodes) {
    Json node{{"hostname", address.client_host}, {"services", services_of(address)}};
    if (address.node == this_node) {
      node["thisNode"] = true;
    }
    if (address.node == leader) {
      leader_index = static_cast<int>(servers.size());
    }
    config["nodesExt"].push_back(std::move(node));
    servers.push_back(host_and_port_of(address));
  }

  if (is_selected) {
    config["name"] = name();
    config["uuid"] = lasting_uuid();
    config["nodeLocator"] = "vbucket";
    config["nodes"] = list_of_nodes(nodes);
    config["bucketCapabilities"] = capabilities;
    config["vBucketServerMap"] = {{"hashAlgorithm", "CRC"},
                                  {"numReplicas", 0},
                                  {"serverList", servers},
                                  {"vBucketMap", std::vector(vbuckets, std::vector{leader_index})}};
  }
  return config.dump();
}

std::string Bucket::description(const ListenerInfo& listener_info) const {
  Json nodes = list_of_nodes(topology(listener_info).nodes);
  for (Json& node : nodes) {
    // The SDKs choose features by this version of Couchbase.
    node.update({{"status", "healthy"}, {"version", "7.6.0"}, {"services", Json::array({"kv"})}});
  }
  return Json{{"name", name()},
              {"uuid", lasting_uuid()},
              {"bucketType", "membase"},
              {"quota", {{"ram", options_.memory_bytes}, {"rawRAM", options_.memory_bytes}}},
              {"replicaNumber", 0},
              {"evictionPolicy", "valueOnly"},
              {"conflictResolutionType", "seqno"},
              {"controllers", Json::object()},
              {"nodes", nodes}}
      .dump();
}

Bucket::Topology Bucket::topology(const ListenerInfo& listener_info) const {
  if (cluster_ != nullptr && !options_.advertised_port && !listener_info.is_replica_port) {
    const ClusterView::Facts facts = cluster_->facts();
    const std::string& this_node = options_.cluster.node;
    if (std::ranges::count(facts.nodes, this_node, &NodeAddress::node) != 0) {
      return {facts.state.term, static_cast<int64_t>(facts.state.version),
              nodes_to_list(facts, this_node), this_node, facts.state.leader};
    }
  }
  NodeAddress address{.node = "", .client_host = "$HOST"};
  (listener_info.uses_tls ? address.tls_port : address.port) =
      options_.advertised_port.value_or(listener_info.port);
  return {0, started_at_, {address}};
}

// An SDK refuses a map in which the bucket has another uuid, so this depends only on the name.
std::string Bucket::lasting_uuid() const {
  return fmt::format("{:032x}", storage::hash_key(name(), 0));
}

void Bucket::note_sequence_number(uint64_t number) {
  storage::raise_to(last_sequence_number_, number);
}

}  // namespace saekin::server
