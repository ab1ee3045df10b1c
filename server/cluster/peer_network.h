#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include <asio/steady_timer.hpp>

#include "server/cluster/etcd_port.h"
#include "server/cluster/streams.h"
#include "server/network/peer_link.h"
#include "server/security/credentials.h"

namespace saekin::server {

// The protocol's Network: the peer port, and the links to and from other nodes.
class PeerNetwork final : public replication::Network {
 public:
  using LinkId = replication::LinkId;

  // Further connections wait in the socket's backlog.
  static constexpr size_t links_max = 128;

  struct Handlers {
    std::function<void(LinkId, const replication::Message&)> on_message;
    std::function<void(LinkId)> on_closed;
  };

  // Throws std::runtime_error if it cannot listen.
  PeerNetwork(asio::io_context& io, const HostAndPort& address, const Credentials& credentials,
              const EtcdPort& etcd, Streams& streams, Handlers handlers);
  ~PeerNetwork() override;

  LinkId connect(const std::string& node) override;
  void send(LinkId id, const replication::Message& message) override;
  void close(LinkId id) override;
  void stream(LinkId id, storage::Position start) override { open_stream(id, start); }
  void send_copy(LinkId id) override { open_stream(id, std::nullopt); }

  // Sends what the journal has gained.
  void pump();
  void tick();
  // Returns the node at the other end of a link that connect() has made, with a numeric host.
  std::optional<NodeAddress> address_of(LinkId id) const;
  // Call this while handling a message of the link.
  Transport release(LinkId id);

 private:
  struct Entry {
    std::shared_ptr<PeerLink> link;
    NodeAddress address;
    std::optional<replication::Time> greeting_due_at{};
  };

  void accept();
  std::pair<LinkId, Entry&> add_link();
  void on_message(LinkId id, const replication::Message& message);
  void fail(LinkId id, const std::string& reason);
  void open_stream(LinkId id, std::optional<storage::Position> start);
  void pump_soon();

  asio::io_context& io_;
  const Credentials& credentials_;
  const EtcdPort& etcd_;
  Streams& streams_;
  const Handlers handlers_;
  Acceptor acceptor_;
  bool is_accepting_ = false;
  bool will_pump_ = false;
  LinkId last_id_ = 0;
  std::map<LinkId, Entry> links_;
  replication::Time next_warning_at_{};
};

}  // namespace saekin::server
