#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include <asio/steady_timer.hpp>

#include "protocol/buffer.h"
#include "server/network/connection.h"
#include "server/network/peer_link.h"

namespace saekin::server {

// A client that has reached a node which does not lead. This ends its TLS, and passes its bytes to
// the leader and back without parsing them. Nothing is sent twice, so the client loses its
// connection when the leader changes.
//
// While there is no leader, the client waits for two failover timeouts. It becomes an ordinary
// Connection if this node is elected meanwhile, or if it is a Couchbase SDK, which needs only the
// map.
class Relay : public std::enable_shared_from_this<Relay> {
 public:
  // The connections gauge must already count the client.
  Relay(Transport client, const ListenerInfo& listener_info, Workspace& workspace);
  ~Relay();
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;

  void start() { read_greeting(); }
  // Whether the client's bytes are going to a leader.
  bool is_relaying() const { return leader_.has_value(); }
  void check_timeouts();
  void close();

 private:
  using Clock = std::chrono::steady_clock;

  // The bytes that are going one way.
  struct Flow {
    bool is_from_client;
    protocol::Buffer unsent{};
  };

  void read_greeting();
  bool opens_with_hello() const;
  void route();
  void route_again();
  void become_connection(bool gets_map);
  void ask_leader(const ClusterView::Facts& facts);
  void on_answer(const replication::Message& message, storage::Term term);
  void pump(Flow& flow);
  void pump_when(Transport& transport, IoStatus status, Flow& flow);

  Transport client_;
  ListenerInfo listener_info_;
  Workspace& workspace_;
  const Clock::time_point connected_at_ = Clock::now();
  std::optional<Clock::time_point> greeted_at_;
  asio::steady_timer timer_;
  std::shared_ptr<PeerLink> link_;
  std::optional<Transport> leader_;
  Flow requests_{true};
  Flow replies_{false};
  bool is_closed_ = false;
  bool has_become_connection_ = false;
};

}  // namespace saekin::server
