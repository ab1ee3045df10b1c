#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <asio/ip/tcp.hpp>

#include "protocol/buffer.h"
#include "server/network/transport.h"
#include "server/replication/wire.h"

namespace saekin::server {

// A connection to another node that carries messages, with mutual TLS if it has a context. It runs
// on one thread, and lives until it is closed. It has no timeout of its own.
class PeerLink : public std::enable_shared_from_this<PeerLink> {
 public:
  // No handler is called from within a member of the link, or after close().
  struct Handlers {
    std::function<void(const replication::Message&)> on_message;
    // The reason is empty if the other side has simply closed the connection, or is not there.
    std::function<void(const std::string& reason)> on_failure;
    std::function<void()> on_idle = [] {};
  };

  PeerLink(asio::io_context& io, Handlers handlers)
      : io_(io), socket_(io), handlers_(std::move(handlers)) {}

  // The other side's certificate must have the name `node`.
  void dial(const std::string& host, uint16_t port, const TlsContext& tls, const std::string& node);
  void accept(Socket socket, const TlsContext& tls);
  void allow_frames() { message_bytes_max_ = replication::frames_bytes_max; }

  // A message may be sent before the connection is made.
  void send(const replication::Message& message);
  // Whether the system has taken all that was sent.
  bool is_idle() const { return is_established_ && output_.empty(); }
  // Without TLS, this is always true.
  bool is_certified_as(const std::string& node) const;
  const std::string& remote_ip() const { return remote_ip_; }

  void close();
  // Closes the link, but hands over its connection. Call it from on_message, when the link is idle.
  Transport release();

 private:
  using Step = void (PeerLink::*)();

  void connect(const asio::ip::tcp::resolver::results_type& endpoints, const TlsContext& tls,
               const std::string& node);
  void wait_then(IoStatus status, Step step);
  void shake_hands();
  void receive();
  void dispatch_messages();
  void flush();
  void resume_flush();
  void fail(std::string reason);

  asio::io_context& io_;
  asio::ip::tcp::socket socket_;  // This is open only while the link is being dialled.
  const Handlers handlers_;
  std::optional<Transport> transport_;
  std::string remote_ip_;
  size_t message_bytes_max_ = replication::message_bytes_max;
  protocol::Buffer input_;
  protocol::Buffer output_;
  bool is_established_ = false;
  bool awaits_writability_ = false;
  bool is_closed_ = false;
};

}  // namespace saekin::server
