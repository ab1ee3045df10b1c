#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "server/network/socket.h"
#include "server/network/tls_stream.h"
#include "server/network/transfer.h"

namespace saekin::server {

// A client's stream of bytes, with or without TLS. No member blocks.
class Transport {
 public:
  // `tls_context` is null for a plain stream.
  Transport(Socket socket, const TlsContext& tls_context);

  // For waiting.
  Socket& socket() { return socket_; }
  // Null on a plain stream, and after close().
  const TlsStream* tls() const { return tls_.get(); }
  std::string peer() const;

  Transfer read(std::span<char> room);
  Transfer write(std::string_view bytes);

  // No fewer bytes than have arrived and are yet to be read.
  size_t unread_bytes_max() const;
  bool has_undelivered_output();

  // A client with Nagle's algorithm on sends no more until it has an acknowledgement. When there
  // is no reply to carry one, as after a quiet miss, the kernel would sit on it for 40 ms.
  void acknowledge_now();

  // After this, input is only good for discarding.
  void end_output();
  void close();

 private:
  void enable_tcp_option(int option);
  void end_tls();

  Socket socket_;
  std::unique_ptr<TlsStream> tls_;
};

}  // namespace saekin::server
