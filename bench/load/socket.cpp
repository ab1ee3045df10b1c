#include "bench/load/socket.h"

#include <poll.h>

#include <array>
#include <stdexcept>

#include <asio/connect.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/read.hpp>
#include <asio/write.hpp>
#include <fmt/format.h>

#include "protocol/binary/frame.h"
#include "protocol/couchbase/codes.h"
#include "protocol/couchbase/leb128.h"

namespace saekin::load {
namespace {

using asio::ip::tcp;
namespace binary = protocol::binary;
namespace couchbase = protocol::couchbase;

Socket open(asio::io_context& io, const Settings& settings) {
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

// Sends one request. Returns the body of the reply, or nothing if the request has failed.
std::optional<std::string> call(Socket& socket, couchbase::Opcode opcode, std::string_view key,
                                std::string_view value = {}) {
  protocol::Buffer request;
  binary::write_frame(request,
                      {.opcode = static_cast<binary::Opcode>(opcode), .key = key, .value = value});
  asio::write(socket, asio::buffer(request.view()));

  pollfd waiting{.fd = socket.native_handle(), .events = POLLIN, .revents = 0};
  if (poll(&waiting, 1, silent_seconds_max * 1000) != 1) {
    return std::nullopt;
  }
  std::array<char, binary::header_bytes> header{};
  asio::read(socket, asio::buffer(header));
  if (binary::read_header(header.data()).status != binary::Status::success) {
    return std::nullopt;
  }
  constexpr size_t body_bytes_max = 1024;
  std::string body(std::min(binary::read_lengths(header.data()).body, body_bytes_max), '\0');
  asio::read(socket, asio::buffer(body));
  return body;
}

// These are the features of an SDK that make the server do more for each request.
std::string features_for(const Settings& settings) {
  using couchbase::Feature;
  const auto pack = [](Feature feature) {
    return protocol::pack_big_endian(static_cast<uint16_t>(feature));
  };
  return pack(Feature::mutation_tokens) + pack(Feature::json) +
         (settings.collection ? pack(Feature::collections) : "");
}

std::string key_prefix_of(Socket& socket, const std::string& collection) {
  const auto extras = call(socket, couchbase::Opcode::get_collection_id, "", collection);
  if (!extras || extras->size() != sizeof(uint64_t) + sizeof(uint32_t)) {
    throw std::runtime_error("the server has no collection " + collection);
  }
  std::string prefix;
  couchbase::append_leb128(protocol::load_big_endian<uint32_t>(&extras->at(sizeof(uint64_t))),
                           prefix);
  return prefix;
}

}  // namespace

Link connect(asio::io_context& io, const Settings& settings) {
  Link link{open(io, settings)};
  if (settings.bucket &&
      !(call(link.socket, couchbase::Opcode::hello, "saekin-bench", features_for(settings)) &&
        call(link.socket, couchbase::Opcode::select_bucket, *settings.bucket))) {
    throw std::runtime_error("the server has no bucket " + *settings.bucket + ", or wants a login");
  }
  if (settings.collection) {
    link.key_prefix = key_prefix_of(link.socket, *settings.collection);
  }
  return link;
}

void lose_connection(const asio::error_code& error) {
  throw std::runtime_error("lost the connection to the server: " + error.message());
}

}  // namespace saekin::load
