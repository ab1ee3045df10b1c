#include "bench/load/socket.h"

#include <stdexcept>

#include <asio/connect.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/local/stream_protocol.hpp>
#include <fmt/format.h>

namespace saekin::load {

using asio::ip::tcp;

Socket connect(asio::io_context& io, const Settings& settings) {
  const bool is_tcp = settings.unix_socket.empty();
  try {
    if (!is_tcp) {
      Socket socket(io);
      socket.connect(asio::local::stream_protocol::endpoint(settings.unix_socket));
      return socket;
    }
    tcp::socket socket(io);
    const tcp::endpoint endpoint = asio::connect(
        socket, tcp::resolver(io).resolve(settings.host, std::to_string(settings.port)));
    socket.set_option(tcp::no_delay(true));
    const asio::generic::stream_protocol protocol = endpoint.protocol();
    return {io, protocol, socket.release()};
  } catch (const asio::system_error& error) {
    const std::string address =
        is_tcp ? fmt::format("{} port {}", settings.host, settings.port) : settings.unix_socket;
    throw std::runtime_error(
        fmt::format("cannot connect to {}: {}", address, error.code().message()));
  }
}

void lose_connection(const asio::error_code& error) {
  throw std::runtime_error("lost the connection to the server: " + error.message());
}

}  // namespace saekin::load
