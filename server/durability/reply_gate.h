#pragma once

#include <atomic>
#include <functional>
#include <limits>
#include <map>
#include <mutex>
#include <optional>

#include "server/durability/commit_gate.h"
#include "server/durability/wakeup.h"
#include "storage/journal/journal.h"

namespace saekin::server {

// Decides when a turn's replies may be sent. They wait until the journal has been written, and
// until it has been synced as far as they depend on it. If the turn has written, they also wait
// while the syncs or a snapshot are behind, which is how a slow disk slows the writers. In a
// cluster, "synced" means synced on every member, and a reply also waits for the CommitGate.
// Thread-safe.
class ReplyGate {
 public:
  using Position = storage::Position;
  static constexpr Position unlimited = std::numeric_limits<Position>::max();

  // What the requests of one turn have done and seen.
  struct Dependencies {
    bool has_written = false;
    Position sync_through = 0;  // `unlimited` stands for the present end of the journal.
    Position commit_through = 0;
  };

  // The positions that one turn's replies wait for.
  struct Ticket {
    Position sync_through = 0;
    Position wrote_through = 0;
    Position commit_through = 0;
  };

  ReplyGate(storage::Journal& journal, Wakeup& sync_wakeup, Wakeup& snapshot_wakeup,
            CommitGate* cluster)
      : journal_(journal),
        sync_wakeup_(sync_wakeup),
        snapshot_wakeup_(snapshot_wakeup),
        cluster_(cluster) {}

  // This is null on a single node.
  CommitGate* cluster() const { return cluster_; }
  Position journal_end() const { return journal_.end(); }

  // If a cluster has too much journal that is not committed, this returns a ticket that must be
  // admitted before the next turn starts.
  std::optional<Ticket> ticket_to_start_turn() const;
  // Writes the journal, and starts a sync if the replies need one.
  Ticket end_turn(const Dependencies& dependencies);
  bool admits(const Ticket& ticket) const {
    return ticket.sync_through <= synced() && ticket.wrote_through <= allowance_ &&
           (cluster_ == nullptr || cluster_->admits(ticket.commit_through, ticket.wrote_through));
  }

  // The listener is called, on any thread, whenever more tickets may be admitted.
  void subscribe(const void* owner, std::function<void()> listener);
  void unsubscribe(const void* owner);
  void announce();

  // Call this each second. Writers then wait for everything that was written before the last call.
  void tick();
  void on_synced();
  // When the journal passes `snapshot_at`, the snapshot thread is woken. When it passes
  // `allowance`, writers wait.
  void limit(Position snapshot_at, Position allowance);

 private:
  Position synced() const { return cluster_ != nullptr ? cluster_->synced() : journal_.synced(); }

  storage::Journal& journal_;
  Wakeup& sync_wakeup_;
  Wakeup& snapshot_wakeup_;
  CommitGate* const cluster_;

  Position end_at_last_tick_ = 0;
  std::atomic<Position> sync_due_{0};
  std::atomic<Position> snapshot_at_{unlimited};
  std::atomic<Position> allowance_{unlimited};

  std::mutex listeners_mutex_;
  std::map<const void*, std::function<void()>> listeners_;
};

}  // namespace saekin::server
