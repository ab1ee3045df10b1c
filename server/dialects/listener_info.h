#pragma once

#include <cstdint>

namespace saekin::server {

// Describes the socket through which a client connected.
struct ListenerInfo {
  uint16_t port = 0;  // This is 0 for a Unix socket.
  bool uses_tls = false;

  // These are set only in a cluster.
  bool is_replica_port = false;
  bool is_relayed = false;   // Another node passes the client's bytes on.
  bool follows_map = false;  // The client is a Couchbase SDK, so it may stay on a follower.
};

}  // namespace saekin::server
