#include "server/network/listening_sockets.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include <asio/ip/tcp.hpp>
#include <asio/ip/v6_only.hpp>
#include <asio/local/stream_protocol.hpp>
#include <fmt/format.h>

namespace saekin::server {
namespace {

using asio::ip::tcp;

[[noreturn]] void fail(const std::string& address, const asio::error_code& error) {
  throw std::runtime_error(fmt::format("cannot listen on {}: {}", address, error.message()));
}

std::vector<asio::ip::address> resolve(asio::io_context& io, const std::string& host) {
  if (host.empty()) {
    return {asio::ip::address_v4::loopback(), asio::ip::address_v6::loopback()};
  }
  if (host == ListenAddress::every_address) {
    return {asio::ip::address_v4::any(), asio::ip::address_v6::any()};
  }
  asio::error_code error;
  std::vector<asio::ip::address> addresses;
  for (const auto& entry : tcp::resolver(io).resolve(host, "", error)) {
    addresses.push_back(entry.endpoint().address());
  }
  if (error) {
    fail(host, error);
  }
  return addresses;
}

tcp::acceptor listen_tcp(asio::io_context& io, const tcp::endpoint& endpoint, int backlog) {
  tcp::acceptor acceptor(io, endpoint.protocol());
  acceptor.set_option(tcp::acceptor::reuse_address(true));
  if (endpoint.address().is_v6()) {
    acceptor.set_option(asio::ip::v6_only(true));  // IPv4 uses a separate socket on this port.
  }
  acceptor.bind(endpoint);
  acceptor.listen(backlog);
  return acceptor;
}

bool is_listening(const std::vector<ListeningSocket>& sockets, const Stream::endpoint& endpoint,
                  bool uses_tls) {
  return std::ranges::any_of(sockets, [&](const ListeningSocket& socket) {
    return socket.acceptor.local_endpoint() == endpoint && socket.uses_tls == uses_tls;
  });
}

// Listens on each address of the host. Addresses that this machine does not have are skipped,
// because many containers have no IPv6. Throws if the machine has none of the addresses.
void listen_on_host(asio::io_context& io, ListenAddress& wanted, Options& options,
                    std::vector<ListeningSocket>& sockets) {
  const std::vector<asio::ip::address> addresses = resolve(io, wanted.host);
  const bool uses_tls = options.tls.enabled && !wanted.without_tls;
  uint16_t& port = wanted.port ? *wanted.port : options.port;
  size_t absent = 0;
  for (const asio::ip::address& address : addresses) {
    const tcp::endpoint endpoint(address, port);
    if (is_listening(sockets, endpoint, uses_tls)) {
      continue;
    }
    try {
      tcp::acceptor acceptor = listen_tcp(io, endpoint, options.backlog);
      port = acceptor.local_endpoint().port();
      sockets.push_back({Acceptor(io, endpoint.protocol(), acceptor.release()), uses_tls});
    } catch (const asio::system_error& error) {
      const int code = error.code().value();
      const bool is_absent = code == EAFNOSUPPORT || code == EADDRNOTAVAIL;
      if (!is_absent || ++absent == addresses.size()) {
        fail(describe(endpoint), error.code());
      }
    }
  }
}

// Removes the socket file if it refuses connections. Such a file was left by a server that crashed.
void remove_abandoned_socket(asio::io_context& io, const std::string& path) {
  asio::error_code error;
  if (std::filesystem::is_socket(path, error)) {
    asio::local::stream_protocol::socket(io).connect(path, error);
    if (error == asio::error::connection_refused) {
      std::filesystem::remove(path, error);
    }
  }
}

Acceptor listen_unix(asio::io_context& io, const Options& options) {
  const std::string& path = options.unix_socket;
  try {
    const Stream::endpoint endpoint = asio::local::stream_protocol::endpoint(path);
    remove_abandoned_socket(io, path);
    Acceptor acceptor(io, endpoint.protocol());
    acceptor.bind(endpoint);
    std::filesystem::permissions(path, static_cast<std::filesystem::perms>(options.unix_mask));
    acceptor.listen(options.backlog);
    return acceptor;
  } catch (const std::system_error& error) {
    fail(path, error.code());
  }
}

}  // namespace

Acceptor listen_on(asio::io_context& io, const tcp::endpoint& endpoint, int backlog) {
  try {
    return {io, endpoint.protocol(), listen_tcp(io, endpoint, backlog).release()};
  } catch (const asio::system_error& error) {
    fail(describe(endpoint), error.code());
  }
}

Acceptor listen_on(asio::io_context& io, const HostAndPort& address) {
  return listen_on(io, tcp::endpoint(resolve(io, address.host).at(0), address.port));
}

std::vector<ListeningSocket> open_listening_sockets(asio::io_context& io, Options& options) {
  std::vector<ListeningSocket> sockets;
  if (!options.unix_socket.empty()) {
    sockets.push_back({.acceptor = listen_unix(io, options), .uses_tls = false});
    return sockets;
  }
  for (ListenAddress& address : options.listen) {
    listen_on_host(io, address, options, sockets);
  }
  return sockets;
}

}  // namespace saekin::server
