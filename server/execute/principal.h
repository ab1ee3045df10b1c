#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "server/security/rights.h"
#include "storage/schema/permit.h"

namespace saekin::server {

// What a connection may do in its present turn. Only a cluster's node gives less than `full`.
enum class Access : uint8_t {
  full,
  relayed,    // It may do all but stop the server, which is not the node that it connected to.
  read_only,  // It uses the replica port.
  map_only,   // It is a Couchbase SDK on a follower, and is sent to the leader for every document.
};

// Who a connection acts as.
struct Principal {
  // The client has logged in, or the server needs no login. Until then it cannot reach the store.
  bool is_admitted = false;
  std::string user{};  // This is empty unless the server has checked a password.

  std::shared_ptr<const Rights> rights{};  // This is null if the client may do everything.
  storage::Permit permit{};                // This holds the rights, with the collections' ids.
  // The two members above are as of these versions of the users and of the collections.
  uint64_t users_version = 0;
  uint64_t collections_version = 0;
};

// The two kinds of administration. A read-only administrator may only inspect.
enum class Duty : uint8_t { inspect, change };

}  // namespace saekin::server
