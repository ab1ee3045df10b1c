#pragma once

#include <string>
#include <vector>

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>

#include "server/network/socket.h"
#include "server/setup/options.h"

namespace saekin::server {

struct ListeningSocket {
  Acceptor acceptor;
  bool uses_tls;
};

// Opens the sockets that `options` specifies. A port of 0 in `options` is replaced by the port that
// the system chose. Throws std::runtime_error, naming the address, if a socket cannot be opened.
std::vector<ListeningSocket> open_listening_sockets(asio::io_context& io, Options& options);

// These open one socket, and throw in the same way. The second uses the host's first address.
Acceptor listen_on(asio::io_context& io, const asio::ip::tcp::endpoint& endpoint,
                   int backlog = SOMAXCONN);
Acceptor listen_on(asio::io_context& io, const HostAndPort& address);

}  // namespace saekin::server
