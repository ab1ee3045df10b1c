#include "server/replication/election.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace saekin::server::replication {

Election::Election(Self& self, Follower& follower)
    : self_(self),
      follower_(follower),
      started_at_(self.host.now()),
      delay_percent_(static_cast<int64_t>(self.host.random() % 100)),
      seen_term_(self.keeper.state() ? self.state().term : 0) {}

void Election::tick() {
  if (link_ && !is_due()) {
    abandon_survey();
  } else if (link_ && self_.host.now() > asked_at_ + self_.timeout() / 2) {
    on_closed();
  }
  // An unanswered swap would keep this node from following, so etcd must have answered just now.
  const bool has_checked_etcd =
      self_.keeper.is_reachable() &&
      (self_.keeper.answered_at() >= due_at() || follower_.was_released_in(self_.state().term));
  if (self_.keeper.pending() || link_ || !is_due() || !has_checked_etcd ||
      self_.log.progress().is_building) {
    return;
  }
  if (self_.membership.is_doubtful && self_.enforces(SafetyRule::doubtful_members_do_not_stand)) {
    begin_survey();
  } else {
    stand();
  }
}

void Election::create_cluster() {
  proposed_term_ = self_.log.summary().last_term() + 1;
  self_.keeper.propose({.cluster_id = self_.host.random() | 1U,
                        .term = *proposed_term_,
                        .leader = self_.config.node,
                        .in_sync = {self_.member()},
                        .min_copies = self_.config.min_copies,
                        .timeout = self_.config.timeout,
                        .format = self_.config.format,
                        .settings = self_.config.settings});
}

bool Election::on_new_state() {
  const State& state = self_.state();
  if (link_) {
    abandon_survey();
  }
  // A new leader gets time to reach this node.
  const Term term_before = std::exchange(seen_term_, state.term);
  if (term_before != 0 && term_before < state.term) {
    not_before_ = self_.host.now() + state.timeout;
  }
  const bool has_proposed_it = std::exchange(proposed_term_, std::nullopt) == state.term;
  return state.leader == self_.config.node && state.has(self_.member()) &&
         (has_proposed_it || !self_.enforces(SafetyRule::term_is_never_resumed));
}

// A state whose term is below one that this node has known is out of date.
bool Election::is_due() const {
  const State& state = self_.state();
  return self_.host.now() >= due_at() && state.term >= self_.membership.highest_term &&
         (is_member() || !self_.enforces(SafetyRule::only_members_stand));
}

void Election::on_message(const Message& message) {
  const Report* const report = std::get_if<Report>(&message);
  const Member& asked = unasked_.back();
  if (report == nullptr || report->node != asked.node) {
    return abandon_survey();
  }
  // A node with another token has lost its data folder, so its log counts as empty.
  if (report->token == asked.token) {
    const auto own = std::tuple(self_.log.summary().last_term(), self_.log.progress().written);
    const bool is_ahead = std::tuple(report->last_term, report->end) > own &&
                          self_.enforces(SafetyRule::longest_doubtful_log_wins);
    if (!report->is_doubtful || is_ahead) {
      return abandon_survey();
    }
  }
  self_.network.close(*std::exchange(link_, std::nullopt));
  unasked_.pop_back();
  ask_next();
}

void Election::on_closed() {
  if (std::exchange(silent_node_, unasked_.back().node) != unasked_.back().node) {
    self_.host.warn("waiting for " + silent_node_ +
                    ", which may hold writes that this node lost when its machine crashed. If it "
                    "is gone for good, choose a leader with --force-leader");
  }
  abandon_survey();
}

bool Election::is_member() const {
  const State& state = self_.state();
  if (self_.enforces(SafetyRule::token_names_the_data)) {
    return state.has(self_.member());
  }
  return std::ranges::count(state.in_sync, self_.config.node, &Member::node) != 0;
}

// The old leader is asked first. Once it has answered as doubtful, no other log can grow.
void Election::begin_survey() {
  const State& state = self_.state();
  unasked_ = state.in_sync;
  std::erase(unasked_, self_.member());
  std::ranges::partition(unasked_, [&](const Member& each) { return each.node != state.leader; });
  ask_next();
}

void Election::ask_next() {
  if (unasked_.empty()) {
    if (is_due()) {
      self_.host.warn(
          "every member has restarted after a crash of its machine, and none has a "
          "longer journal than this one. Writes that were not synced may be lost");
      stand();
    }
    return;
  }
  link_ = self_.network.connect(unasked_.back().node);
  self_.network.send(*link_, Inquiry());
  asked_at_ = self_.host.now();
}

void Election::abandon_survey() {
  self_.network.close(*std::exchange(link_, std::nullopt));
  not_before_ = self_.host.now() + self_.timeout() / 4;
}

void Election::stand() {
  if (self_.enforces(SafetyRule::candidate_acknowledges_nobody)) {
    follower_.hang_up();
  }
  State next = self_.state();
  const auto old_leader = std::ranges::find(next.in_sync, next.leader, &Member::node);
  if (next.leader != self_.config.node && old_leader != next.in_sync.end() &&
      next.in_sync.size() > next.min_copies) {
    next.in_sync.erase(old_leader);
  }
  proposed_term_ = ++next.term;
  // New rules can turn cache items into kept items, and each node has evicted different ones.
  if (const Settings own = self_.settings_in(next); std::exchange(next.settings, own) != own) {
    next.settings_term = next.term;
    next.in_sync.clear();
  }
  std::erase_if(next.in_sync, [&](const Member& each) { return each.node == self_.config.node; });
  next.in_sync.push_back(self_.member());
  next.leader = self_.config.node;
  self_.host.inform("standing for election in term " + std::to_string(next.term));
  self_.keeper.propose(std::move(next));
}

// An earlier process may have made a promise just before this one started.
Time Election::due_at() const {
  const Time timeout = self_.timeout();
  if (follower_.was_released_in(self_.state().term) && !self_.membership.is_doubtful) {
    return {};
  }
  Time time = not_before_;
  if (self_.enforces(SafetyRule::process_waits_after_its_start)) {
    time = std::max(time, started_at_ + timeout);
  }
  if (self_.enforces(SafetyRule::follower_keeps_its_promise)) {
    time = std::max(time, follower_.promise_end());
  }
  return time + timeout / 10 * delay_percent_ / 100;
}

}  // namespace saekin::server::replication
