#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <thread>

#include "server/durability/reply_gate.h"
#include "server/durability/snapshotter.h"
#include "server/durability/wakeup.h"
#include "server/setup/options.h"
#include "storage/recovery/data_folder.h"
#include "storage/store.h"

namespace saekin::server {

// What --data-dir adds to a server: the folder, a thread that syncs it, and one for snapshots.
class Persistence {
 public:
  // Loads the store. Throws std::runtime_error if it cannot.
  Persistence(const Options& options, storage::Store& store, storage::Folder& folder,
              const std::optional<storage::ClusterStart>& cluster);

  // Call this each second, in place of Store::advance_clock().
  void tick(storage::TimePoint now);
  // Call this for a clean stop, after the workers have stopped.
  void close();

  size_t largest_loaded_value_bytes() const { return data_.largest_loaded_value_bytes(); }
  void start_sync() { sync_wakeup_.signal(); }
  // Returns how long the sync that is under way has taken so far.
  std::chrono::nanoseconds sync_time() const;

  storage::DataFolder& data() { return data_; }
  std::atomic<size_t>& running_backups() { return running_backups_; }
  ReplyGate& gate() { return gate_; }
  Snapshotter& snapshotter() { return snapshotter_; }
  const storage::Journal& journal() { return data_.journal(); }

 private:
  void sync_when_woken(const std::stop_token& stop);

  storage::DataFolder data_;
  Wakeup sync_wakeup_;
  Wakeup snapshot_wakeup_;
  CommitGate commit_gate_;
  ReplyGate gate_;
  Snapshotter snapshotter_;
  std::atomic<replication::Time> sync_began_at_{};  // This is 0 between syncs.
  std::atomic<size_t> running_backups_{0};
  std::jthread sync_thread_;
  std::jthread snapshot_thread_;
};

}  // namespace saekin::server
