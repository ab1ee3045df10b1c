#pragma once

#include <atomic>
#include <cstdint>
#include <ctime>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/replication/messages.h"

namespace saekin::server {

// Unlike the steady clock, this one goes on while the machine is suspended.
inline replication::Time boot_time() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds(time.tv_sec) + replication::Time(time.tv_nsec);
}

// How other nodes and Couchbase's SDKs reach a node. A port of 0 is not served.
struct NodeAddress {
  std::string node;
  std::string peer_host{};
  uint16_t peer_port = 0;
  std::string client_host{};
  uint16_t port = 0;
  uint16_t tls_port = 0;

  bool operator==(const NodeAddress&) const = default;
};

// What the rest of the server may know about the cluster. It outlives a reload of the data folder.
// Thread-safe.
class ClusterView {
 public:
  struct Facts {
    replication::Role role = replication::Role::follower;
    replication::State state{};  // Its version is 0 until etcd has answered.
    std::vector<NodeAddress> nodes{};
    // This is set while the node follows a leader, and has that leader's numeric address.
    std::optional<NodeAddress> upstream{};
    replication::Term upstream_term = 0;
    uint64_t lag_bytes = 0;
    replication::Time commit_wait{};
    // This is how far this node's wall clock is ahead of the leader's.
    replication::Time clock_skew{};
    bool is_etcd_reachable = false;
  };

  Facts facts() const {
    const std::lock_guard lock(mutex_);
    return facts_;
  }
  void publish(Facts facts) {
    const std::lock_guard lock(mutex_);
    facts_ = std::move(facts);
  }

  // These are times, so that a process that was frozen does not claim a role that it has lost.
  void set_readiness(replication::Time leads_until, replication::Time follows_until) {
    leads_until_ = leads_until;
    follows_until_ = follows_until;
  }
  bool is_serving_leader() const { return boot_time() < leads_until_.load(); }
  bool is_ready_follower() const { return boot_time() < follows_until_.load(); }
  bool is_ready() const { return is_serving_leader() || is_ready_follower(); }

  std::atomic<uint64_t> elections{0};
  std::atomic<uint64_t> full_copies{0};
  std::atomic<uint64_t> relayed_connections{0};

 private:
  mutable std::mutex mutex_;
  Facts facts_;
  std::atomic<replication::Time> leads_until_{};
  std::atomic<replication::Time> follows_until_{};
};

}  // namespace saekin::server
