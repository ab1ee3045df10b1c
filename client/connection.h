#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "client/target.h"
#include "protocol/buffer.h"

namespace saekin::client {

// A client accepts no reply that is larger than this.
inline constexpr size_t reply_bytes_max = size_t{128} * 1024 * 1024;

// A blocking stream of bytes to a server, over TCP, TLS or a Unix socket. It does not log in. Its
// members throw ConnectionError and Interrupted.
class Connection {
 public:
  // With TLS, the server's certificate must be valid for the target's host.
  explicit Connection(const Target& target);
  ~Connection();

  // Sends all the bytes. It also receives while it waits, so a server that stops reading until its
  // replies are read cannot cause a deadlock.
  void send(std::string_view bytes);
  // Waits until more bytes have been appended to input().
  void receive();
  protocol::Buffer& input();

  // Gives the socket's descriptor to the caller. The connection must be idle and without TLS.
  int release();

 private:
  class Stream;
  std::unique_ptr<Stream> stream_;
};

}  // namespace saekin::client
