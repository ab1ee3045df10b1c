#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "server/network/socket.h"
#include "server/network/tls_stream.h"
#include "server/network/transfer.h"

namespace saekin::server {

// The byte stream to and from one client or node, with or without TLS. No method blocks.
class Transport {
 public:
  // `tls_context` is null for a plain stream. `server_name` is for a connection that this side
  // opened.
  Transport(Socket socket, const TlsContext& tls_context, const std::string& server_name = {});

  // Hands the stream to another event loop. Nothing may be waiting on it.
  void move_to(asio::io_context& io);
  IoStatus shake_hands() { return tls_ ? tls_->shake_hands() : IoStatus::ok; }

  // Calls the handler once the socket is ready for what the status wants. After a read that was
  // `ok`, that is more input.
  void await(IoStatus status, auto handler) {
    const auto event = status == IoStatus::want_write ? Socket::wait_write : Socket::wait_read;
    socket_.async_wait(event, std::move(handler));
  }
  // Do not read or write the socket directly.
  Socket& socket() { return socket_; }
  // Returns null for a stream without TLS, and after end_output() or close().
  const TlsStream* tls() const { return tls_.get(); }
  std::string peer() const;

  Transfer read(std::span<char> room);
  Transfer write(std::string_view bytes);
  // Writes the parts with one system call. The stream must have no TLS.
  Transfer write(std::span<const std::string_view> parts);

  // Returns an upper bound on the bytes that have arrived but have not been read.
  size_t unread_bytes_max() const;
  bool has_undelivered_output();

  // Sends a TCP acknowledgement immediately. A client that uses Nagle's algorithm waits for one
  // before it sends more. If there is no reply to carry it, as after a quiet miss, the kernel would
  // delay it by 40 ms.
  void acknowledge_now();

  // Shuts down the sending side. Input that is read afterwards can only be discarded.
  void end_output();
  // Does the same below TLS, so that input can still be read.
  void end_raw_output();
  void close();

 private:
  void enable_tcp_option(int option);
  void end_tls();

  Socket socket_;
  std::unique_ptr<TlsStream> tls_;
};

}  // namespace saekin::server
