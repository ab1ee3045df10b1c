#pragma once

#include <string>

#include "storage/journal/frame_cursor.h"
#include "storage/replica/full_copy.h"
#include "storage/replica/replica.h"
#include "tests/storage/recovery/durable_store.h"

namespace saekin::storage {

// The store of a cluster's node. Tests move frames between such nodes, in place of the protocol.
class ReplicaNode : public DurableStore {
 public:
  static constexpr uint64_t cluster_id = 7;

  explicit ReplicaNode(Folder& folder, Start start = {})
      : DurableStore(folder, in_cluster(std::move(start))),
        replica(data, engine(), rule_changer()) {}

  Position end() { return data.journal().end(); }
  void lead(Term term) { replica.lead(cluster_id, term, at(now())); }

  // Has the follower journal all that it lacks.
  void stream_to(ReplicaNode& follower) {
    data.journal().write();
    auto cursor = FrameCursor::after(data.folder(), data.journal().history(), follower.end());
    while (!cursor.has_reached(end())) {
      const FrameRun run = cursor.read(end());
      offer_seed("peer", run.bytes.substr(std::min(run.bytes.size(), sizeof(FrameHeader))));
      EXPECT_TRUE(follower.replica.append(run));
    }
  }

  // The follower must then be started again.
  void copy_to(ReplicaNode& follower) {
    data.journal().write();
    FullCopy copy(follower.data.folder(), follower.data.journal().folder_id());
    auto cursor =
        FrameCursor::at_snapshot(data.folder(), data.journal().history().snapshot_generation());
    while (!cursor.has_reached(end())) {
      copy.add(cursor.read(end()));
    }
    copy.publish(end());
  }

  Replica replica;

 private:
  static Start in_cluster(Start start) {
    start.cluster = ClusterStart();
    return start;
  }
};

}  // namespace saekin::storage
