#include "server/network/http_exchange.h"

#include <array>
#include <chrono>
#include <utility>

#include <spdlog/spdlog.h>

namespace saekin::server {
namespace {

namespace http = protocol::http;

constexpr std::chrono::seconds exchange_time_max{5};
using ReadSpace = std::array<char, 4096>;

http::Response refusal_of(http::Parsing parsing) {
  return parsing == http::Parsing::too_large
             ? http::Response{http::Status::too_large, "the request is too large\n"}
             : http::Response{http::Status::bad_request, "this port speaks HTTP/1.1\n"};
}

}  // namespace

HttpExchange::HttpExchange(Socket socket, const TlsContext& tls_context, const HttpHandler& handler,
                           std::function<void()> on_end)
    : transport_(std::move(socket), tls_context),
      deadline_(transport_.socket().get_executor(), exchange_time_max),
      handler_(handler),
      on_end_(std::move(on_end)) {}

void HttpExchange::start() {
  deadline_.async_wait([self = shared_from_this()](asio::error_code) { self->end(); });
  receive();
}

void HttpExchange::receive() {
  http::Request request;
  http::Parsing parsing = http::Parsing::incomplete;
  while (parsing == http::Parsing::incomplete) {
    ReadSpace space;
    const Transfer transfer = transport_.read(space);
    if (transfer.bytes == 0) {
      return wait(transfer.status, &HttpExchange::receive);
    }
    input_.append(space.data(), transfer.bytes);
    parsing = http::parse_only_request(input_, request);
  }
  const bool is_complete = parsing == http::Parsing::complete;
  output_ = http::encode_response(is_complete ? handler_(request) : refusal_of(parsing), request);
  send();
}

void HttpExchange::send() {
  while (!output_.empty()) {
    const Transfer transfer = transport_.write(output_);
    if (transfer.bytes == 0) {
      return wait(transfer.status, &HttpExchange::send);
    }
    output_.erase(0, transfer.bytes);
  }
  transport_.end_output();
  drain();
}

// Closing a socket that has unread input resets the connection, which can lose the response.
void HttpExchange::drain() {
  ReadSpace space;
  const IoStatus status = transport_.read(space).status;
  wait(status == IoStatus::ok ? IoStatus::want_read : status, &HttpExchange::drain);
}

void HttpExchange::wait(IoStatus status, Step next) {
  if (status == IoStatus::closed) {
    if (const TlsStream* const tls = transport_.tls(); tls != nullptr && !tls->failure().empty()) {
      spdlog::debug("closing the HTTP connection of {}: {}", transport_.peer(), tls->failure());
    }
    return end();
  }
  transport_.await(status, [self = shared_from_this(), next](asio::error_code error) {
    error ? self->end() : std::invoke(next, *self);
  });
}

void HttpExchange::end() {
  if (on_end_) {
    transport_.close();
    deadline_.cancel();
    std::exchange(on_end_, nullptr)();
  }
}

}  // namespace saekin::server
