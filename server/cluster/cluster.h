#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <thread>

#include <asio/io_context.hpp>
#include <asio/steady_timer.hpp>

#include "server/cluster/etcd_port.h"
#include "server/cluster/membership_file.h"
#include "server/cluster/peer_network.h"
#include "server/cluster/store_log.h"
#include "server/cluster/streams.h"
#include "server/cluster/worker_clients.h"
#include "server/replication/node.h"

namespace saekin::server {

// Says why a node has stopped taking part.
struct ClusterEnding {
  bool must_reload = false;
  std::optional<storage::Position> cut_at{};  // The folder must be cut here before the reload.
  std::string failure{};  // If this is not empty, the process must exit with it.
};

// What --cluster adds to a server: a thread that runs the protocol's Node, and connects it to the
// store, the workers, etcd and the other nodes.
class Cluster final : replication::Host {
 public:
  struct Parts {
    const Options& options;
    const Credentials& credentials;
    storage::Store& store;
    Persistence& persistence;
    MembershipFile& membership_file;
    StoreTime& time;
    ClusterView& view;
    Gauges& gauges;
    std::deque<Worker>& workers;
    NodeAddress address;
    // These two are called on the cluster's thread.
    std::function<void(bool is_ready)> on_readiness;
    std::function<void(const ClusterEnding&)> on_end;
  };

  // Throws std::runtime_error if it cannot listen.
  explicit Cluster(Parts parts);
  // Stops the thread. The workers must still be running.
  ~Cluster() override;

  // Call each of these once, from any thread. leave() makes a leader hand over, and then ends.
  void start();
  void leave();

 private:
  replication::Time now() override { return boot_time(); }
  uint64_t random() override;
  void save(const replication::Membership& membership) override;
  bool is_stuck_for(replication::Time duration) override;
  void inform(const std::string& line) override;
  void warn(const std::string& line) override;
  void halt(const std::string& reason) override { end({.failure = reason}); }

  void run();
  void tick();
  void on_journal_progress();
  void on_message(replication::LinkId link, const replication::Message& message);
  void take_relayed_client(replication::LinkId link, const replication::RelayRequest& request);
  void set_clock(const replication::ClockReading& reading);
  void publish_readiness();
  void publish_facts();
  void end(const ClusterEnding& ending);

  const Parts parts_;
  CommitGate& gate_;
  asio::io_context io_{1};
  asio::steady_timer tick_timer_{io_};
  EtcdPort etcd_;
  Streams streams_;
  PeerNetwork network_;
  StoreLog log_;
  WorkerClients clients_;
  replication::Node node_;

  bool is_ready_ = false;
  bool has_ended_ = false;
  storage::Term relayed_term_ = 0;
  replication::Time clock_skew_{};
  size_t relayed_clients_ = 0;
  std::jthread thread_;
};

}  // namespace saekin::server
