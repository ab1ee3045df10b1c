#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "server/network/transfer.h"
#include "server/security/tls_context.h"

struct ssl_st;

namespace saekin::server {

// One side of a TLS connection, on a non-blocking socket that this class does not own. The
// first reads perform the handshake.
//
// Asio only waits for readiness, and OpenSSL reads and writes the socket directly.
// asio::ssl::stream would add four buffers of 17 KiB to every connection, even an idle one.
class TlsStream {
 public:
  // With `server_name`, this is the client's side, and the server's certificate must have that
  // name. Throws std::bad_alloc.
  TlsStream(const TlsContext& context, int descriptor, const std::string& server_name);

  // A side that writes first must call this until it returns `ok`.
  IoStatus shake_hands();
  // Whether the other side's certificate has the name, as a DNS name or as its common name.
  bool is_certified_as(const std::string& name) const;

  Transfer read(std::span<char> room);
  // The caller must pass any unwritten bytes to the next call. Their address may change.
  Transfer write(std::string_view bytes);
  // Sends the TLS close_notify alert, if the socket's send buffer has space for it.
  void notify_close();

  bool is_established() const { return established_; }
  // Returns true if read() may return data or a new status even though the socket is not readable.
  bool holds_input() const { return holds_input_; }
  // Returns an upper bound on the bytes that OpenSSL has received but read() has not yet returned.
  size_t held_bytes_max() const;
  // Returns the error that closed the stream, or an empty string if the client just disconnected.
  const std::string& failure() const { return failure_; }

 private:
  IoStatus status_after_failure();

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
  std::string failure_;
  bool established_ = false;
  bool holds_input_ = false;
};

}  // namespace saekin::server
