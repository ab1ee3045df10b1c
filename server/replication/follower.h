#pragma once

#include <optional>
#include <string>

#include "server/replication/self.h"

namespace saekin::server::replication {

// Keeps a link to the leader that the state names, takes its frames, and acknowledges them.
class Follower {
 public:
  explicit Follower(Self& self) : self_(self) {}

  void tick();
  void on_message(const Message& message);
  void on_closed();
  void acknowledge_sync();
  // Closes the link. No other is opened until the next tick().
  void hang_up();

  const std::optional<LinkId>& link() const { return link_; }
  // Whether a leader is streaming to this node.
  bool is_following() const { return phase_ == Phase::streaming; }
  Term term() const { return term_; }
  Time promise_end() const { return promise_end_; }
  // Whether the leader of this term has released this node, so that it stands at once.
  bool was_released_in(Term term) const { return released_in_ == term; }
  // Until then, the store holds only committed changes, and is not far behind.
  Time ready_until() const { return is_caught_up_ ? ready_until_ : Time(); }
  Position committed() const { return committed_; }
  Position leader_end() const { return leader_end_; }
  // The log is being replaced, and the node must do nothing more.
  bool is_restarting() const { return phase_ == Phase::restarting; }

 private:
  enum class Phase : uint8_t { unlinked, greeting, streaming, copying, restarting };

  void dial();
  // Each of these returns false if the link must be closed.
  bool handle(const Welcome& welcome);
  bool handle(const Heartbeat& heartbeat);
  bool handle(const Frames& frames);
  bool handle(const CopyEnd& copy_end);
  bool handle(const Release& release);
  bool handle(const Answer& answer);
  bool handle(const ClockReading& /*reading*/) { return phase_ != Phase::greeting; }
  static bool handle(const auto& /*other*/) { return false; }
  void acknowledge();
  void apply(Position committed);

  Self& self_;
  Phase phase_ = Phase::unlinked;
  std::optional<LinkId> link_;
  Term term_ = 0;  // This is the leader's term. Until it has answered, it is the state's.
  Time heard_at_{};
  Time next_dial_at_{};

  // These keep a node that dials again and again from repeating itself in the log.
  std::string last_refusal_;
  Term logged_term_ = 0;
  std::optional<Time> silent_since_;

  Time promise_end_{};
  std::optional<Term> released_in_;
  Time stamp_{};
  Position sync_through_ = 0;
  Position acknowledged_synced_ = 0;

  Position end_at_welcome_ = 0;
  Position leader_end_ = 0;
  Position committed_ = 0;
  bool is_caught_up_ = false;
  Time ready_until_{};
};

}  // namespace saekin::server::replication
