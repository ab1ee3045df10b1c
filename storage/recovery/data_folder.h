#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/base/reporter.h"
#include "storage/engine/engine.h"
#include "storage/journal/journal.h"
#include "storage/recovery/backlog.h"
#include "storage/recovery/compaction.h"
#include "storage/recovery/snapshot.h"
#include "storage/recovery/start_conditions.h"

namespace saekin::storage {

struct Verification;

// A folder from which a store is loaded, and to which its changes are then journaled. After the
// load it runs no thread: its owner calls tick(), writes and syncs the journal, and runs snapshots
// and compactions.
class DataFolder {
 public:
  struct Config {
    SyncPolicy sync_policy = SyncPolicy::second;
    bool may_drop_rules = false;
    Reporter reporter{};
    // A node of a cluster starts as a follower, which makes no change of its own.
    std::optional<ClusterStart> cluster{};
  };

  // Loads an empty store that no other thread is using. If the folder is damaged or does not suit
  // the store, it throws std::runtime_error and has changed no file.
  DataFolder(Folder& folder, Engine& engine, Config config);

  Folder& folder() { return folder_; }
  Journal& journal() { return *journal_; }
  Backlog& backlog() { return backlog_; }
  // Returns the store's time at the load, which a follower's clock does not show.
  TimePoint time_of_load() const { return time_of_load_; }
  // Whether the folder has items that a single node has written.
  bool has_single_node_data() const { return has_single_node_data_; }

  // Removes the children whose records had expired at the load. A follower leaves that to its
  // leader, and calls this when it is elected.
  void remove_orphans();

  // Call this each second, in place of Store::advance_clock().
  void tick(TimePoint now);

  // Only one thread at a time may call the members from here to lost_file(). Only one snapshot or
  // compaction may be in progress.
  Snapshot begin_snapshot() { return {folder_, engine_, *journal_, state_}; }
  void take_snapshot();
  Compaction begin_compaction() { return {folder_, engine_, *journal_, state_}; }
  FolderSpace space() { return {folder_, engine_, *journal_, state_}; }
  // Returns how much the journal may grow before a snapshot is due.
  uint64_t bytes_before_snapshot();
  // Returns the path of a file that a load would need and that someone has removed or cut. Taking a
  // snapshot replaces it.
  std::optional<std::string> lost_file() const;

  // Returns the size of the largest value that the load has stored, which may be above the limit.
  size_t largest_loaded_value_bytes() const { return largest_loaded_value_bytes_; }

  // Call this for a clean stop, once nothing else uses the store.
  void close();
  // Call this after close(). It drops the records after the position, unless the snapshot may hold
  // some of them.
  void cut(Position position);

 private:
  void start_journal(const Verification& verification, bool rules_have_changed);

  Folder& folder_;
  Engine& engine_;
  const Config config_;
  uint64_t last_old_format_generation_ = 0;
  size_t largest_loaded_value_bytes_ = 0;
  TimePoint time_of_load_;
  bool has_single_node_data_ = false;
  std::vector<KeyName> orphans_;
  Backlog backlog_;
  FolderState state_;
  std::optional<Journal> journal_;
};

}  // namespace saekin::storage
