#include "server/replication/follower.h"

#include <algorithm>
#include <utility>

namespace saekin::server::replication {

void Follower::tick() {
  const Time now = self_.host.now();
  const State& state = self_.state();
  const Time patience = phase_ == Phase::greeting ? self_.timeout() / 2 : self_.timeout();
  if (link_ && (now > heard_at_ + patience || state.term > term_)) {
    hang_up();
  }
  const bool has_other_leader = !state.leader.empty() && state.leader != self_.config.node;
  if (phase_ == Phase::unlinked && has_other_leader && !was_released_in(state.term) &&
      (now >= next_dial_at_ || state.term > term_)) {
    dial();
  }
}

void Follower::on_message(const Message& message) {
  silent_since_ = self_.host.now();
  if (!std::visit([this](const auto& each) { return this->handle(each); }, message)) {
    hang_up();
  }
  // A copy that has stopped is given up, even if the heartbeats go on.
  if (phase_ != Phase::copying || !std::holds_alternative<Heartbeat>(message)) {
    heard_at_ = self_.host.now();
  }
}

void Follower::on_closed() {
  if (phase_ == Phase::copying) {
    self_.log.abandon_copy();
  }
  link_.reset();
  phase_ = is_restarting() ? phase_ : Phase::unlinked;
}

void Follower::acknowledge_sync() {
  if (is_following() && self_.log.progress().synced > acknowledged_synced_) {
    acknowledge();
  }
}

void Follower::hang_up() {
  if (link_) {
    self_.network.close(*link_);
    on_closed();
  }
}

void Follower::dial() {
  if (self_.state().term > term_) {
    silent_since_ = self_.host.now();
  } else if (silent_since_ && self_.host.now() > *silent_since_ + 2 * self_.timeout()) {
    silent_since_.reset();
    self_.host.warn("cannot reach the leader " + self_.state().leader +
                    ". If it is running, check its --peer-listen and --peer-advertise");
  }
  Log::Summary log = self_.log.summary();
  link_ = self_.network.connect(self_.state().leader);
  self_.network.send(*link_, Hello{.cluster_id = self_.membership.cluster_id,
                                   .node = self_.config.node,
                                   .token = self_.membership.token,
                                   .highest_term = self_.membership.highest_term,
                                   .end = self_.log.progress().written,
                                   .cut_min = log.cut_min,
                                   .terms = std::move(log.terms)});
  phase_ = Phase::greeting;
  term_ = self_.state().term;
  heard_at_ = self_.host.now();
  next_dial_at_ = heard_at_ + self_.timeout() / 40;
  stamp_ = {};
  sync_through_ = 0;
}

bool Follower::handle(const Welcome& welcome) {
  Membership& membership = self_.membership;
  const Position written = self_.log.progress().written;
  const bool is_deposed =
      welcome.term < membership.highest_term && self_.enforces(SafetyRule::lower_terms_are_refused);
  if (phase_ != Phase::greeting || is_deposed || welcome.start > written) {
    return false;
  }
  if (welcome.term > membership.highest_term) {
    membership.highest_term = welcome.term;
    self_.save();
  }
  term_ = welcome.term;
  end_at_welcome_ = leader_end_ = welcome.leader_end;
  last_refusal_.clear();
  is_caught_up_ = !welcome.sends_copy && self_.host.now() < ready_until();

  const std::string leader = self_.state().leader + ", the leader of term " + std::to_string(term_);
  if (welcome.sends_copy) {
    self_.host.inform("taking a full copy from " + leader);
    phase_ = Phase::copying;
    return true;
  }
  if (welcome.start < written) {
    self_.host.inform("dropping " + std::to_string(written - welcome.start) +
                      " bytes of the journal that the leader does not have");
    if (!self_.log.cut(welcome.start)) {
      phase_ = Phase::restarting;
      return false;
    }
  }
  if (std::exchange(logged_term_, term_) != term_) {
    self_.host.inform("following " + leader);
  }
  phase_ = Phase::streaming;
  return true;
}

bool Follower::handle(const Heartbeat& heartbeat) {
  if (phase_ == Phase::greeting) {
    return false;
  }
  if (!heartbeat.is_failing) {
    stamp_ = heartbeat.stamp;
    promise_end_ = ready_until_ = self_.host.now() + self_.timeout();
  }
  leader_end_ = heartbeat.leader_end;
  sync_through_ = heartbeat.sync_through;
  acknowledge();
  if (is_following()) {
    apply(heartbeat.committed);
  }
  return true;
}

// The acknowledgement comes first, so that the leader does not wait while this node applies.
bool Follower::handle(const Frames& frames) {
  if (phase_ == Phase::copying) {
    return self_.log.add_to_copy(frames);
  }
  if (!is_following() || !self_.log.append(frames)) {
    is_caught_up_ = false;
    next_dial_at_ = self_.host.now() + self_.timeout() / 2;
    return false;
  }
  acknowledge();
  apply(frames.committed);
  return true;
}

bool Follower::handle(const CopyEnd& copy_end) {
  if (phase_ == Phase::copying && self_.log.finish_copy(copy_end.end)) {
    phase_ = Phase::restarting;
  }
  return false;
}

bool Follower::handle(const Release& /*release*/) {
  if (is_following()) {
    released_in_ = term_;
  }
  return false;
}

bool Follower::handle(const Answer& answer) {
  if (std::exchange(last_refusal_, answer.refusal) != answer.refusal) {
    self_.host.warn("the leader refuses this node: " + answer.refusal);
  }
  next_dial_at_ = self_.host.now() + self_.timeout();
  return false;
}

// During a copy, the old log counts for nothing.
void Follower::acknowledge() {
  const Log::Progress log = is_following() ? self_.log.progress() : Log::Progress();
  if (is_following() && self_.membership.is_doubtful && log.written >= end_at_welcome_) {
    self_.membership.is_doubtful = false;
    self_.save();
  }
  if (log.synced < std::min(sync_through_, log.written)) {
    self_.log.start_sync();
  }
  acknowledged_synced_ = log.synced;
  const bool can_lead = !self_.membership.is_doubtful && !log.is_disk_full && !log.is_building;
  self_.network.send(*link_, Ack{stamp_, log.written, log.synced, can_lead});
}

// A load applies the whole journal, so the store may be ahead of the commit position.
void Follower::apply(Position committed) {
  committed_ = committed;
  self_.log.apply_through(committed);
  const Position applied = self_.log.progress().applied;
  is_caught_up_ = is_caught_up_ || (applied >= end_at_welcome_ && applied <= committed);
}

}  // namespace saekin::server::replication
