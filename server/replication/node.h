// One node's part in replication and failover, as a state machine with no socket and no clock. The
// server and the simulation run this same code. docs/replication-protocol.md explains the design.
//
// One thread calls all the members. The node starts as a follower, and has either a Follower and an
// Election, or a Leader.

#pragma once

#include <optional>
#include <string>

#include "server/replication/election.h"
#include "server/replication/follower.h"
#include "server/replication/leader.h"
#include "server/replication/self.h"

namespace saekin::server::replication {

class Node {
 public:
  Node(const Ports& ports, Config config, const Membership& membership);

  // Call this at least 40 times in each timeout.
  void tick();
  void on_etcd_answer(const EtcdAnswer& answer);
  void on_message(LinkId link, const Message& message);
  void on_closed(LinkId link);
  // Call this when the log has been written or synced further.
  void on_progress();
  void ask_for_sync(Position position);

  // Makes a leader hand over. The node then takes no further part.
  void leave();
  bool has_left() const { return is_leaving_ && !leader_; }

  Role role() const;
  const StateKeeper& keeper() const { return self_.keeper; }
  // Each of these is null in the other role.
  const Leader* leader() const { return leader_ ? &*leader_ : nullptr; }
  const Follower* follower() const { return follower_ ? &*follower_ : nullptr; }
  // Until then, the node is a leader that serves, or a follower that is caught up and in touch.
  Time ready_until() const;

 private:
  bool is_active() const;
  Time poll_interval() const;
  void on_new_state(const std::optional<State>& before);
  std::string mismatch_with(const State& state);
  void on_request(LinkId link, const Message& message);
  void on_hello(LinkId link, const Hello& hello);
  Report report();
  void follow_if_term_has_ended();
  void halt(const std::string& reason);

  Self self_;
  std::optional<Follower> follower_;
  std::optional<Election> election_;
  std::optional<Leader> leader_;
  bool is_leaving_ = false;
  bool has_halted_ = false;
  bool has_noted_absence_ = false;
};

}  // namespace saekin::server::replication
