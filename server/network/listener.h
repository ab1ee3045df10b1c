#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include <asio/steady_timer.hpp>

#include "server/execute/statistics.h"
#include "server/network/accepted_socket.h"
#include "server/network/listening_sockets.h"

namespace saekin::server {

// Accepts clients on one socket, up to a connection limit that all listeners share. All listeners
// run on the same thread.
class Listener {
 public:
  struct Admission {
    size_t connections_max;
    int backlog;
    Gauges& gauges;
    Counters& counters;
    std::function<void(const AcceptedSocket&)> assign;
    bool is_replica_port = false;
  };

  // Starts accepting clients. Destroy the listener only after its event loop has stopped.
  Listener(ListeningSocket socket, Admission admission);
  // Removes the file of a Unix socket.
  ~Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  // While a TCP listener is not listening, connections to its port are refused.
  void set_listening(bool listens);

  std::string address() const { return describe(endpoint_); }
  std::optional<asio::ip::address> host() const { return host_of(endpoint_); }
  uint16_t port() const { return port_of(endpoint_); }  // This is 0 for a Unix socket.
  bool uses_tls() const { return uses_tls_; }
  bool is_local() const { return reaches_only_this_machine(endpoint_); }

 private:
  void accept();
  void admit(Socket socket);
  void pause(const asio::error_code& error);

  Acceptor acceptor_;
  const Stream::endpoint endpoint_;
  const bool uses_tls_;
  const Admission admission_;
  asio::steady_timer pause_timer_;
  std::chrono::steady_clock::time_point next_warning_{};
};

}  // namespace saekin::server
