#include "server/network/peer_link.h"

#include <algorithm>
#include <utility>

#include <asio/connect.hpp>
#include <asio/post.hpp>

namespace saekin::server {
namespace {

using asio::ip::tcp;

constexpr size_t read_bytes_min = size_t{4} * 1024;
constexpr size_t read_bytes_max = size_t{512} * 1024;
constexpr size_t idle_buffer_bytes_max = size_t{4} * 1024 * 1024;

void release_if_large(protocol::Buffer& buffer) {
  if (buffer.empty() && buffer.capacity() > idle_buffer_bytes_max) {
    buffer = {};
  }
}

}  // namespace

// Asio resolves one name at a time, so a numeric address must not queue behind a slow name.
void PeerLink::dial(const std::string& host, uint16_t port, const TlsContext& tls,
                    const std::string& node) {
  asio::error_code is_not_numeric;
  const asio::ip::address address = asio::ip::make_address(host, is_not_numeric);
  if (!is_not_numeric) {
    return connect(tcp::resolver::results_type::create({address, port}, host, ""), tls, node);
  }
  const auto resolver = std::make_shared<tcp::resolver>(io_);
  resolver->async_resolve(host, std::to_string(port),
                          [=, self = shared_from_this(), resolver = resolver](
                              asio::error_code error, const auto& found) {
                            error ? self->fail(host + ": " + error.message())
                                  : self->connect(found, tls, node);
                          });
}

void PeerLink::accept(Socket socket, const TlsContext& tls) {
  transport_.emplace(std::move(socket), tls);
  remote_ip_ = transport_->peer();
  wait_then(IoStatus::want_read, &PeerLink::shake_hands);
}

void PeerLink::send(const replication::Message& message) {
  if (!is_closed_) {
    replication::encode(message, output_);
    flush();
  }
}

bool PeerLink::is_certified_as(const std::string& node) const {
  return transport_->tls() == nullptr || transport_->tls()->is_certified_as(node);
}

void PeerLink::close() {
  is_closed_ = true;
  asio::error_code ignored;
  socket_.close(ignored);
  if (transport_) {
    transport_->close();
  }
}

Transport PeerLink::release() {
  is_closed_ = true;
  Transport transport = std::move(*transport_);
  transport_.reset();
  return transport;
}

void PeerLink::connect(const tcp::resolver::results_type& endpoints, const TlsContext& tls,
                       const std::string& node) {
  if (is_closed_) {
    return;
  }
  asio::async_connect(
      socket_, endpoints,
      [this, self = shared_from_this(), tls, node](asio::error_code error,
                                                   const tcp::endpoint& at) {
        if (error || is_closed_) {
          return fail(error == asio::error::connection_refused ? "" : error.message());
        }
        remote_ip_ = at.address().to_string();
        transport_.emplace(Socket(io_, Stream(at.protocol()), socket_.release()), tls, node);
        shake_hands();
      });
}

void PeerLink::wait_then(IoStatus status, Step step) {
  transport_->await(status, [self = shared_from_this(), step](asio::error_code) {
    if (!self->is_closed_) {
      (self.get()->*step)();
    }
  });
}

void PeerLink::shake_hands() {
  const IoStatus status = transport_->shake_hands();
  if (status == IoStatus::closed) {
    return fail(transport_->tls()->failure());
  }
  if (status != IoStatus::ok) {
    return wait_then(status, &PeerLink::shake_hands);
  }
  is_established_ = true;
  flush();
  receive();
}

// The buffer grows by what has arrived, never by the length that a message claims.
void PeerLink::receive() {
  const size_t wanted_bytes = message_bytes_max_ > read_bytes_max ? read_bytes_max : read_bytes_min;
  const auto [bytes, status] = transport_->read({input_.prepare(wanted_bytes), wanted_bytes});
  if (status == IoStatus::closed) {
    return fail(transport_->tls() != nullptr ? transport_->tls()->failure() : "");
  }
  if (status != IoStatus::ok) {
    return wait_then(status, &PeerLink::receive);
  }
  input_.commit(bytes);
  dispatch_messages();
  if (is_closed_) {
    return;
  }
  if (transport_->tls() == nullptr || !transport_->tls()->holds_input()) {
    return wait_then(IoStatus::want_read, &PeerLink::receive);
  }
  asio::post(io_, [self = shared_from_this()] {
    if (!self->is_closed_) {
      self->receive();
    }
  });
}

void PeerLink::dispatch_messages() {
  using Verdict = replication::Decoded::Verdict;
  while (!is_closed_) {
    const replication::Decoded decoded = replication::decode(input_.view(), message_bytes_max_);
    if (decoded.verdict == Verdict::incomplete) {
      return release_if_large(input_);
    }
    if (decoded.verdict == Verdict::malformed) {
      return fail("it has sent bytes that are not a message of this release's nodes");
    }
    handlers_.on_message(decoded.message);
    input_.consume(decoded.bytes);
  }
}

// If the connection is broken, the next read reports that.
void PeerLink::flush() {
  if (!is_established_ || awaits_writability_ || output_.empty()) {
    return;
  }
  const auto [bytes, status] = transport_->write(output_.view());
  output_.consume(bytes);
  release_if_large(output_);
  if (!output_.empty()) {
    awaits_writability_ = true;
    if (status != IoStatus::closed) {
      wait_then(IoStatus::want_write, &PeerLink::resume_flush);
    }
  }
}

void PeerLink::resume_flush() {
  awaits_writability_ = false;
  flush();
  if (is_idle()) {
    handlers_.on_idle();
  }
}

// The reason is a copy, because closing may free the original.
void PeerLink::fail(std::string reason) {  // NOLINT(performance-unnecessary-value-param)
  if (!is_closed_) {
    close();
    handlers_.on_failure(reason);
  }
}

}  // namespace saekin::server
