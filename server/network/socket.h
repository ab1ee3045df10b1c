#pragma once

#include <optional>
#include <string>

#include <asio/basic_socket_acceptor.hpp>
#include <asio/basic_stream_socket.hpp>
#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>

namespace saekin::server {

// TCP or Unix. Naming the executor's type spares each wait the cost of a type-erased one.
using Stream = asio::generic::stream_protocol;
using Socket = asio::basic_stream_socket<Stream, asio::io_context::executor_type>;
using Acceptor = asio::basic_socket_acceptor<Stream, asio::io_context::executor_type>;

// HOST:PORT, [IPV6]:PORT, or a path.
std::string describe(const Stream::endpoint& endpoint);

// Whether it is a Unix socket or on loopback.
bool reaches_only_this_machine(const Stream::endpoint& endpoint);
std::optional<std::string> ipv4_host_of(const Stream::endpoint& endpoint);
// 0 for a Unix socket.
uint16_t port_of(const Stream::endpoint& endpoint);

}  // namespace saekin::server
