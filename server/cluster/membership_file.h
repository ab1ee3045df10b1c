// The file CLUSTER in a data folder holds the node's Membership, as JSON. A backup leaves it out,
// so a restored backup is no member. It also says whether the machine may have lost unsynced
// writes.

#pragma once

#include <optional>
#include <string>

#include "server/replication/state.h"
#include "storage/journal/folder.h"

namespace saekin::server {

// Its members throw std::runtime_error if the disk fails or the file is damaged.
class MembershipFile {
 public:
  // Reads the file. A folder without one, or without data, gets a new token. Nothing is written
  // yet.
  explicit MembershipFile(storage::Folder& folder);

  const replication::Membership& membership() const { return membership_; }
  // These two return once the file is synced.
  void save(const replication::Membership& membership);
  // Call this only after the whole journal has been synced, with nothing more to come.
  void note_clean_stop() { write(/*has_stopped=*/true); }

 private:
  void read();
  void write(bool has_stopped);

  storage::Folder& folder_;
  const std::string boot_id_;
  replication::Membership membership_;
  bool exists_;
};

// Throws std::runtime_error if the folder is a cluster's. A single node would change the data and
// leave the token, so the cluster could later elect a member that lacks its writes.
void refuse_folder_of_cluster(storage::Folder& folder);

}  // namespace saekin::server
