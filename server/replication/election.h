#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/replication/follower.h"
#include "server/replication/self.h"

namespace saekin::server::replication {

// Decides when this node stands, and whether it has won. There is no vote: each member holds every
// committed change, so the first whose swap succeeds is the leader.
//
// If every member is doubtful, none is known to hold them all. A candidate then asks each of them
// in turn, and stands only if no log is ahead of its own.
class Election {
 public:
  Election(Self& self, Follower& follower);

  void tick();
  // Proposes a cluster with this node as its leader and its only member.
  void create_cluster();
  // Call this when the keeper has a newer state. Returns true if this node has won.
  bool on_new_state();

  // From its swap on, a candidate must acknowledge no leader.
  bool is_standing() const { return proposed_term_.has_value(); }
  // Whether the node would stand if etcd answered.
  bool is_due() const;

  const std::optional<LinkId>& link() const { return link_; }
  void on_message(const Message& message);
  void on_closed();

 private:
  bool is_member() const;
  void begin_survey();
  void ask_next();
  void abandon_survey();
  void stand();
  Time due_at() const;

  Self& self_;
  Follower& follower_;
  const Time started_at_;
  Time not_before_{};
  // This fraction of the longest delay keeps the members from standing at the same moment.
  const int64_t delay_percent_;
  Term seen_term_ = 0;
  std::optional<Term> proposed_term_;

  std::vector<Member> unasked_;  // The last one is being asked.
  std::optional<LinkId> link_;
  Time asked_at_{};
  std::string silent_node_;  // The log has said that this node does not answer.
};

}  // namespace saekin::server::replication
