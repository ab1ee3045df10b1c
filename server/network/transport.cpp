#include "server/network/transport.h"

#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

namespace saekin::server {
namespace {

IoStatus io_status_of(const asio::error_code& error, IoStatus if_blocked) {
  if (!error) {
    return IoStatus::ok;
  }
  return error == asio::error::would_block ? if_blocked : IoStatus::closed;
}

}  // namespace

Transport::Transport(Socket socket, const TlsContext& tls_context, const std::string& server_name)
    : socket_(std::move(socket)) {
  asio::error_code ignored;  // The first read detects a broken socket.
  socket_.non_blocking(true, ignored);
  socket_.set_option(Socket::keep_alive(true), ignored);
  enable_tcp_option(TCP_NODELAY);
  if (tls_context) {
    tls_ = std::make_unique<TlsStream>(tls_context, socket_.native_handle(), server_name);
  }
}

// The protocol matters only for opening a socket.
void Transport::move_to(asio::io_context& io) {
  socket_ = Socket(io, Stream(AF_INET, IPPROTO_TCP), socket_.release());
  asio::error_code ignored;
  socket_.non_blocking(true, ignored);
}

std::string Transport::peer() const {
  asio::error_code error;
  const Stream::endpoint endpoint = socket_.remote_endpoint(error);
  // A client can give its Unix socket a name with arbitrary bytes, so the name is never logged.
  return error || port_of(endpoint) == 0 ? "a client" : describe(endpoint);
}

Transfer Transport::read(std::span<char> room) {
  if (tls_) {
    return tls_->read(room);
  }
  asio::error_code error;
  const size_t bytes = socket_.read_some(asio::buffer(room.data(), room.size()), error);
  return {bytes, io_status_of(error, IoStatus::want_read)};
}

Transfer Transport::write(std::string_view bytes) {
  if (tls_) {
    return tls_->write(bytes);
  }
  asio::error_code error;
  const size_t written = socket_.write_some(asio::buffer(bytes), error);
  return {written, io_status_of(error, IoStatus::want_write)};
}

// Asio would write at most 64 parts.
Transfer Transport::write(std::span<const std::string_view> parts) {
  std::array<iovec, IOV_MAX> vectors;
  msghdr message{};
  message.msg_iov = vectors.data();
  message.msg_iovlen = std::min(parts.size(), vectors.size());
  for (size_t index = 0; index < message.msg_iovlen; ++index) {
    vectors[index] = {const_cast<char*>(parts[index].data()), parts[index].size()};
  }
  const ssize_t written =
      TEMP_FAILURE_RETRY(sendmsg(socket_.native_handle(), &message, MSG_NOSIGNAL));
  if (written < 0) {
    return {0, errno == EAGAIN ? IoStatus::want_write : IoStatus::closed};
  }
  return {static_cast<size_t>(written), IoStatus::ok};
}

size_t Transport::unread_bytes_max() const {
  asio::error_code ignored;
  return socket_.available(ignored) + (tls_ ? tls_->held_bytes_max() : 0);
}

bool Transport::has_undelivered_output() {
  int bytes = 0;
  return ioctl(socket_.native_handle(), SIOCOUTQ, &bytes) == 0 && bytes > 0;
}

void Transport::acknowledge_now() {
  enable_tcp_option(TCP_QUICKACK);
}

void Transport::end_output() {
  end_tls();
  end_raw_output();
}

void Transport::end_raw_output() {
  asio::error_code ignored;
  socket_.shutdown(Socket::shutdown_send, ignored);
}

void Transport::close() {
  end_tls();
  asio::error_code ignored;
  socket_.close(ignored);
}

// On a Unix socket this call fails, which is harmless.
void Transport::enable_tcp_option(int option) {
  const int on = 1;
  setsockopt(socket_.native_handle(), IPPROTO_TCP, option, &on, sizeof on);
}

void Transport::end_tls() {
  if (tls_) {
    tls_->notify_close();
    tls_.reset();
  }
}

}  // namespace saekin::server
