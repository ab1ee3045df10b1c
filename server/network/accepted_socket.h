#pragma once

#include <string_view>

#include "server/dialects/listener_info.h"
#include "server/network/socket.h"

namespace saekin::server {

// A client beyond -c gets this, and is then disconnected.
inline constexpr std::string_view too_many_connections = "ERROR Too many open connections\r\n";

// An accepted socket that a listener passes to a worker. The connections gauge already counts it.
// The receiver must close the descriptor and decrement the gauge.
struct AcceptedSocket {
  Stream protocol;
  Socket::native_handle_type descriptor;
  ListenerInfo listener_info;
};

}  // namespace saekin::server
