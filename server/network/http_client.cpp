#include "server/network/http_client.h"

#include <array>
#include <future>
#include <optional>
#include <stdexcept>
#include <utility>

#include <asio/connect.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/ssl/stream.hpp>
#include <asio/use_future.hpp>
#include <asio/write.hpp>

namespace saekin::server {

struct HttpClient::Connection {
  explicit Connection(asio::io_context& io) : socket(io) {}

  asio::ip::tcp::socket socket;
  std::optional<asio::ssl::stream<asio::ip::tcp::socket&>> tls;
  std::array<char, 16384> read_space{};
};

HttpClient::HttpClient(Url url, TlsContext tls_context)
    : url_(std::move(url)), tls_context_(std::move(tls_context)) {}

HttpClient::~HttpClient() = default;

auto HttpClient::await(auto operation) {
  io_.restart();
  while (operation.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    if (io_.run_one_until(deadline_) == 0) {
      throw std::runtime_error("it does not answer in time");
    }
  }
  return operation.get();
}

protocol::http::Response HttpClient::post(const protocol::http::Post& request,
                                          std::chrono::milliseconds time_max) {
  deadline_ = std::chrono::steady_clock::now() + time_max;
  const std::string bytes = encode_post(request, url_.authority);
  while (true) {
    const bool was_connected = connection_ != nullptr;
    try {
      if (!was_connected) {
        connect();
      }
      return exchange(bytes);
    } catch (const asio::system_error& error) {
      disconnect();
      if (!was_connected) {
        throw std::runtime_error(error.code().message());
      }
    } catch (const std::runtime_error&) {
      disconnect();
      throw;
    }
  }
}

void HttpClient::connect() {
  const auto& [host, port] = url_.address;
  asio::ip::tcp::resolver resolver(io_);
  const auto endpoints =
      await(resolver.async_resolve(host, std::to_string(port), asio::use_future));
  connection_ = std::make_unique<Connection>(io_);
  await(asio::async_connect(connection_->socket, endpoints, asio::use_future));
  connection_->socket.set_option(asio::ip::tcp::no_delay(true));
  if (!url_.uses_tls) {
    return;
  }
  SSL* const session = SSL_new(tls_context_.get());
  if (session == nullptr) {
    throw std::runtime_error(take_tls_error());
  }
  connection_->tls.emplace(connection_->socket, session);
  if (SSL_set1_host(session, host.c_str()) != 1 ||
      SSL_set_tlsext_host_name(session, host.c_str()) != 1) {
    throw std::runtime_error(take_tls_error());
  }
  await(connection_->tls->async_handshake(asio::ssl::stream_base::client, asio::use_future));
}

protocol::http::Response HttpClient::exchange(const std::string& request) {
  using protocol::http::Parsing;
  auto& [socket, tls, read_space] = *connection_;
  await(tls ? asio::async_write(*tls, asio::buffer(request), asio::use_future)
            : asio::async_write(socket, asio::buffer(request), asio::use_future));

  std::string input;
  protocol::http::Response response;
  Parsing parsing = Parsing::incomplete;
  while (parsing == Parsing::incomplete) {
    const size_t count =
        await(tls ? tls->async_read_some(asio::buffer(read_space), asio::use_future)
                  : socket.async_read_some(asio::buffer(read_space), asio::use_future));
    parsing = parse_response(input.append(read_space.data(), count), response);
  }
  if (parsing != Parsing::complete) {
    throw std::runtime_error(parsing == Parsing::too_large ? "the response is too large"
                                                           : "the response is not HTTP");
  }
  return response;
}

// An operation that ran out of time refers to the connection, so it must end first.
void HttpClient::disconnect() {
  if (connection_) {
    asio::error_code ignored;
    connection_->socket.close(ignored);
    io_.restart();
    io_.poll();
    connection_.reset();
  }
}

}  // namespace saekin::server
