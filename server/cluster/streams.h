#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "server/durability/persistence.h"
#include "server/durability/store_time.h"
#include "server/network/peer_link.h"
#include "storage/journal/frame_cursor.h"

namespace saekin::server {

// Sends a leader's journal to its followers. It reads the files, and only as fast as each link
// takes the bytes, so a slow follower costs no memory.
class Streams {
 public:
  using LinkId = replication::LinkId;

  Streams(Persistence& persistence, const StoreTime& time)
      : persistence_(persistence), data_(persistence.data()), time_(time) {}

  // Without `start`, it sends a full copy. Nothing is sent until pump().
  void open(LinkId id, std::shared_ptr<PeerLink> link, const std::string& node,
            std::optional<storage::Position> start);
  void close(LinkId id) { streams_.erase(id); }

  struct Outcome {
    bool has_more = false;  // Call pump() again soon.
    std::vector<LinkId> broken{};
  };
  // Sends one run of frames on each link that is idle and behind.
  Outcome pump();
  // Sends the time now and then, and keeps the journals that joiners will need.
  void tick();

 private:
  struct Stream {
    std::shared_ptr<PeerLink> link;
    std::string node;
    std::optional<storage::Position> start;
    std::optional<storage::FrameCursor> cursor{};
    storage::Position copy_end = 0;
    bool has_ended = false;
    replication::Time clock_sent_at{};
  };

  // Keeps a journal from being deleted while a node loads its full copy. The node will need that
  // journal next.
  struct Pin {
    uint64_t generation;
    replication::Time until;
  };

  bool pump(Stream& stream);
  void open_cursor(Stream& stream);
  void pin_files();

  Persistence& persistence_;
  storage::DataFolder& data_;
  const StoreTime& time_;
  std::map<LinkId, Stream> streams_;
  std::map<std::string, Pin> pins_;
};

}  // namespace saekin::server
