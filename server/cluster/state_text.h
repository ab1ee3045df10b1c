// The JSON in which etcd holds a cluster's state and its nodes' addresses. An id is a string of hex
// digits, because many tools lose the last bits of a large number.

#pragma once

#include <optional>
#include <string>

#include "server/durability/cluster_view.h"
#include "server/replication/state.h"

namespace saekin::server {

std::string encode_state(const replication::State& state);
std::string encode_address(const NodeAddress& address);

// Throws std::runtime_error if the text is malformed or out of range.
replication::State decode_state(const std::string& text);
// A malformed address counts as absent, and its node then registers again.
std::optional<NodeAddress> decode_address(const std::string& node, const std::string& text);

}  // namespace saekin::server
