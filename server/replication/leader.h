#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/replication/peer.h"
#include "server/replication/self.h"

namespace saekin::server::replication {

// Leads one term. From its followers' acknowledgements it derives the commit position and the
// lease, and it keeps the in-sync set in etcd up to date.
//
// It waits for every node that is or may become a member: those in the state, those in a pending
// swap, and the joiners. So whichever member is elected next has all that this leader committed,
// and has made the promise on which its lease rests.
class Leader {
 public:
  // Starts the state's term.
  explicit Leader(Self& self);

  void tick();
  void on_hello(LinkId link, const Hello& hello);
  // Whether a follower with this name but another data folder is connected.
  bool hears_namesake_of(const Member& member) const;
  // Returns false if the link is not a follower's.
  bool on_ack(LinkId link, const Ack& ack);
  bool has_link(LinkId link) { return peer_at(link) != nullptr; }
  void on_closed(LinkId link);
  // Call this when the leader's own journal has been written or synced further.
  void on_progress();
  // Has every member sync its journal through the position.
  void ask_for_sync(Position position);

  // Stops taking requests, commits and sends the last replies, and then ends the term. The first
  // returns why it cannot, or the empty string. The second chooses a successor if there is one.
  std::string hand_over_to(const std::string& node);
  void hand_over();
  // Ends the term at once. No reply that is still held is sent.
  void resign();

  Term term() const { return term_; }
  bool has_ended() const { return has_ended_; }
  bool is_serving() const { return is_serving_; }
  const Guarantees& guarantees() const { return guarantees_; }
  // These two describe the follower that is furthest behind.
  uint64_t lag_bytes() const;
  Time commit_wait() const;

 private:
  struct Handover {
    std::string successor;
    Time deadline;
  };

  bool is_stuck() const;
  bool waits_for(const Peer& peer) const;
  Peer* peer_at(LinkId link);
  Peer& peer_for(const Member& member);
  const Peer* find_successor(const std::string& node) const;
  void drop_link(Peer& peer);
  void expect_more_from(Peer& peer);
  void send_heartbeats();
  void update_guarantees();
  Position allowance() const;
  void update_service();
  void stop_serving(const std::string& reason);
  bool may_add(const Peer& joiner) const;
  void update_members();
  void begin_handover(const std::string& successor);
  void finish_handover();

  Self& self_;
  const Term term_;
  Position term_entry_end_ = 0;
  std::vector<Peer> peers_;

  Guarantees guarantees_;
  Position sync_through_ = 0;
  Time stamp_{};       // The last heartbeats had this stamp.
  Time healthy_at_;    // The leader last had a lease then, and no member was late.
  Time committed_at_;  // The commit position last moved then, or had nothing to wait for.
  bool is_serving_ = false;
  std::optional<Handover> handover_;
  bool has_ended_ = false;
};

}  // namespace saekin::server::replication
