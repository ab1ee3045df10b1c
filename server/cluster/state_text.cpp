#include "server/cluster/state_text.h"

#include <stdexcept>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "server/setup/cluster_options.h"

namespace saekin::server {
namespace {

using nlohmann::json;
using std::chrono::milliseconds;

std::string hex_of(uint64_t id) {
  return fmt::format("{:016x}", id);
}

uint64_t id_in(const json& text) {
  return std::stoull(text.get<std::string>(), nullptr, 16);
}

uint64_t number_in_range(const json& number, uint64_t min, uint64_t max) {
  if (!number.is_number_unsigned() || number < min || number > max) {
    throw std::out_of_range("a number is out of range");
  }
  return number.get<uint64_t>();
}

uint16_t port_in(const json& number) {
  return static_cast<uint16_t>(number_in_range(number, 0, UINT16_MAX));
}

}  // namespace

std::string encode_state(const replication::State& state) {
  json members = json::array();
  for (const replication::Member& member : state.in_sync) {
    members.push_back({{"node", member.node}, {"token", hex_of(member.token)}});
  }
  return json{{"cluster_id", hex_of(state.cluster_id)},
              {"version", state.version},
              {"term", state.term},
              {"leader", state.leader},
              {"in_sync", members},
              {"min_copies", state.min_copies},
              {"timeout_ms", state.timeout / milliseconds(1)},
              {"format", state.format},
              {"rules", hex_of(state.settings.rules_digest)},
              {"item_size_max", state.settings.item_bytes_max},
              {"evicts", state.settings.evicts},
              {"settings_term", state.settings_term}}
      .dump();
}

std::string encode_address(const NodeAddress& address) {
  return json{{"peer_host", address.peer_host},
              {"peer_port", address.peer_port},
              {"client_host", address.client_host},
              {"port", address.port},
              {"tls_port", address.tls_port}}
      .dump(-1, ' ', false, json::error_handler_t::replace);
}

replication::State decode_state(const std::string& text) {
  try {
    const json stored = json::parse(text);
    replication::State state{
        .cluster_id = id_in(stored.at("cluster_id")),
        .version = number_in_range(stored.at("version"), 1, INT64_MAX),
        .term = static_cast<storage::Term>(number_in_range(stored.at("term"), 1, UINT32_MAX - 1)),
        .leader = parse_cluster_name(stored.at("leader").get<std::string>()),
        .min_copies = number_in_range(stored.at("min_copies"), 1, replication::nodes_max),
        .timeout = milliseconds(number_in_range(stored.at("timeout_ms"), 500, 60'000)),
        .format = stored.at("format").get<uint32_t>(),
        .settings = {id_in(stored.at("rules")), stored.at("item_size_max").get<uint64_t>(),
                     stored.at("evicts").get<bool>()},
        .settings_term =
            static_cast<storage::Term>(number_in_range(stored.at("settings_term"), 0, UINT32_MAX)),
        .stored_text = text};
    for (const json& member : stored.at("in_sync")) {
      state.in_sync.push_back(
          {parse_cluster_name(member.at("node").get<std::string>()), id_in(member.at("token"))});
    }
    return state;
  } catch (const std::exception&) {
    throw std::runtime_error("the cluster's state in etcd is malformed");
  }
}

std::optional<NodeAddress> decode_address(const std::string& node, const std::string& text) {
  try {
    const json stored = json::parse(text);
    return NodeAddress{.node = parse_cluster_name(node),
                       .peer_host = stored.at("peer_host").get<std::string>(),
                       .peer_port = port_in(stored.at("peer_port")),
                       .client_host = stored.at("client_host").get<std::string>(),
                       .port = port_in(stored.at("port")),
                       .tls_port = port_in(stored.at("tls_port"))};
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace saekin::server
