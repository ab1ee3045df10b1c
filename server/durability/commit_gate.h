#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <utility>

#include "server/durability/cluster_view.h"
#include "server/replication/ports.h"
#include "storage/base/atomics.h"

namespace saekin::server {

// The part of the ReplyGate that a cluster adds. The cluster's thread says here what every member
// holds, and the other threads say what they are waiting for. Thread-safe.
class CommitGate {
 public:
  using Position = storage::Position;

  // No request starts while this much of the journal is not committed.
  static constexpr uint64_t uncommitted_bytes_max = uint64_t{64} * 1024 * 1024;

  // Requests may run only while the gate is open.
  bool is_open() const { return is_open_; }
  void set_open(bool is_open) { is_open_ = is_open; }

  Position committed() const { return committed_; }
  Position synced() const { return synced_; }
  // The clock is read here, after the requests have run.
  bool admits(Position commit_through, Position wrote_through) const {
    return commit_through <= committed_ && wrote_through <= allowance_ &&
           boot_time() < lease_end_.load();
  }
  // Returns whether more replies may be admitted than before.
  bool rely_on(const replication::Guarantees& next) {
    const bool had_no_lease = lease_end_.exchange(next.lease_end) <= boot_time();
    const bool allows_more = allowance_.exchange(next.allowance) < next.allowance;
    const bool has_synced_more = synced_.exchange(next.synced) < next.synced;
    const bool has_committed_more = committed_.exchange(next.committed) < next.committed;
    return had_no_lease || allows_more || has_synced_more || has_committed_more;
  }

  // The store holds the journal up to here, and that part will never be cut.
  Position settled() const { return settled_; }
  void set_settled(Position position) { settled_ = position; }

  Position take_sync_wanted() { return sync_wanted_.exchange(0); }
  void want_sync(Position position) { storage::raise_to(sync_wanted_, position); }

  // Tells the cluster's thread that the journal has been written or synced. Any number of calls
  // reach the listener once, until it has called take_notice().
  void notify() {
    if (!has_notified_.exchange(true)) {
      const std::lock_guard lock(listener_mutex_);
      listener_();
    }
  }
  void take_notice() { has_notified_ = false; }
  void set_listener(std::function<void()> listener) {
    const std::lock_guard lock(listener_mutex_);
    listener_ = std::move(listener);
    has_notified_ = false;
  }

 private:
  std::atomic<bool> is_open_{false};
  std::atomic<Position> committed_{0};
  std::atomic<Position> synced_{0};
  std::atomic<Position> allowance_{0};
  std::atomic<replication::Time> lease_end_{};
  std::atomic<Position> settled_{0};
  std::atomic<Position> sync_wanted_{0};

  std::atomic<bool> has_notified_{false};
  std::mutex listener_mutex_;
  std::function<void()> listener_ = [] {};
};

}  // namespace saekin::server
