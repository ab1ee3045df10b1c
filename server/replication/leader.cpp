#include "server/replication/leader.h"

#include <algorithm>
#include <utility>

#include "server/replication/stream_start.h"

namespace saekin::server::replication {
namespace {

// A follower that is not a member may be slow, for example while it syncs a copy.
constexpr int silent_timeouts_max = 5;

}  // namespace

Leader::Leader(Self& self) : self_(self), term_(self.state().term) {
  self_.membership.highest_term = term_;
  self_.membership.is_doubtful = false;
  self_.save();
  self_.log.begin_term(self_.membership.cluster_id, term_);
  term_entry_end_ = sync_through_ = self_.log.progress().written;
  healthy_at_ = committed_at_ = stamp_ = self_.host.now();
  for (const Member& member : self_.state().in_sync) {
    if (member.node != self_.config.node) {
      expect_more_from(peer_for(member));
    }
  }
  self_.host.inform("leading term " + std::to_string(term_));
}

void Leader::tick() {
  if (is_stuck()) {
    return;
  }
  const Time now = self_.host.now();
  const Time timeout = self_.timeout();
  if (now >= stamp_ + timeout / 20) {
    send_heartbeats();
  }
  for (Peer& peer : peers_) {
    if (peer.link && now > peer.heard_at + silent_timeouts_max * timeout) {
      drop_link(peer);
    }
    peer.is_joining = peer.is_joining && !peer.is_late(now, timeout);
  }
  std::erase_if(peers_, [this](const Peer& peer) { return !peer.link && !waits_for(peer); });
  update_members();
  on_progress();

  if (!handover_ && self_.log.progress().is_disk_full && find_successor("") != nullptr) {
    self_.host.warn("handing over, because the disk is full");
    hand_over();
  }
}

void Leader::on_hello(LinkId link, const Hello& hello) {
  const Position end = self_.log.progress().written;
  std::optional<Position> start = find_stream_start(hello, self_.log.summary(), end);
  if (start && !self_.enforces(SafetyRule::journal_is_cut_where_terms_part)) {
    start = std::min(hello.end, end);
  }
  if (hello.terms.empty() || hello.terms.back().term < self_.state().settings_term) {
    start.reset();
  }

  Peer& peer = peer_for({hello.node, hello.token});
  drop_link(peer);
  peer.link = link;
  peer.has_lost_link = false;
  peer.is_copying = !start;
  peer.acknowledged = {.stamp = peer.acknowledged.stamp};
  peer.heard_at = self_.host.now();
  peer.stream_start = start.value_or(0);
  peer.leader_end_at_start = end;

  self_.network.send(link, Welcome{term_, peer.is_copying, peer.stream_start, end});
  send_heartbeats();
  expect_more_from(peer);
  start ? self_.network.stream(link, *start) : self_.network.send_copy(link);
}

bool Leader::hears_namesake_of(const Member& member) const {
  return std::ranges::any_of(peers_, [&](const Peer& peer) {
    return peer.member.node == member.node && peer.member.token != member.token && peer.link &&
           self_.host.now() < peer.heard_at + self_.timeout() / 2;
  });
}

bool Leader::on_ack(LinkId link, const Ack& ack) {
  Peer* const peer = peer_at(link);
  if (peer == nullptr || ack.stamp > stamp_ || ack.written > self_.log.progress().written) {
    return false;
  }
  const Time now = self_.host.now();
  peer->acknowledged = {std::max(ack.stamp, peer->acknowledged.stamp), ack.written,
                        std::min(ack.synced, ack.written), ack.can_lead};
  peer->heard_at = now;
  if (peer->has_met_expectation()) {
    expect_more_from(*peer);
  }

  const bool is_near = ack.written + self_.config.joining_lag_max >= guarantees_.committed &&
                       now < ack.stamp + self_.timeout() / 4;
  if (!waits_for(*peer) && !peer->is_copying && is_near && self_.keeper.is_reachable()) {
    peer->is_joining = true;
    ask_for_sync(guarantees_.synced);
    expect_more_from(*peer);
  }
  on_progress();
  if (peer->is_joining && !has_ended_) {
    update_members();
  }
  return true;
}

void Leader::on_closed(LinkId link) {
  if (Peer* const peer = peer_at(link)) {
    drop_link(*peer);
    update_members();
  }
}

void Leader::on_progress() {
  update_guarantees();
  if (!handover_) {
    return update_service();
  }
  if (guarantees_.synced >= self_.log.progress().written ||
      self_.host.now() > handover_->deadline) {
    finish_handover();
  }
}

void Leader::ask_for_sync(Position position) {
  if (position > sync_through_) {
    sync_through_ = position;
    send_heartbeats();
  }
}

std::string Leader::hand_over_to(const std::string& node) {
  if (handover_) {
    return "a switchover is under way";
  }
  if (!self_.keeper.is_reachable()) {
    return "the leader cannot reach etcd";
  }
  if (node.empty() || find_successor(node) == nullptr) {
    return "that node is not a follower that is in sync, or it is still building new rules";
  }
  begin_handover(node);
  return "";
}

void Leader::hand_over() {
  if (!handover_) {
    const Peer* const successor = find_successor("");
    begin_handover(successor != nullptr ? successor->member.node : "");
  }
}

void Leader::resign() {
  guarantees_.lease_end = {};
  self_.clients.rely_on(guarantees_);
  self_.clients.stop_requests();
  self_.clients.dismiss();
  self_.log.end_term();
  for (Peer& peer : peers_) {
    drop_link(peer);
  }
  is_serving_ = false;
  has_ended_ = true;
}

uint64_t Leader::lag_bytes() const {
  const Position end = self_.log.progress().written;
  uint64_t lag = 0;
  for (const Peer& peer : peers_) {
    lag = std::max(lag, end - peer.acknowledged.written);
  }
  return lag;
}

Time Leader::commit_wait() const {
  Time wait{};
  for (const Peer& peer : peers_) {
    if (waits_for(peer) && peer.acknowledged.written < self_.log.progress().written) {
      wait = std::max(wait, self_.host.now() - peer.expected_at);
    }
  }
  return wait;
}

// A stuck leader asks for no promises and removes no members, so its followers elect another.
bool Leader::is_stuck() const {
  return !handover_ && self_.host.is_stuck_for(self_.timeout());
}

bool Leader::waits_for(const Peer& peer) const {
  const std::optional<State>& pending = self_.keeper.pending();
  if (!pending) {
    return peer.is_joining || self_.state().has(peer.member);
  }
  if (!self_.enforces(SafetyRule::leader_waits_for_both_sets)) {
    return pending->has(peer.member) && self_.state().has(peer.member);
  }
  return peer.is_joining || pending->has(peer.member) || self_.state().has(peer.member);
}

Peer* Leader::peer_at(LinkId link) {
  const auto found = std::ranges::find(peers_, std::optional(link), &Peer::link);
  return found != peers_.end() ? &*found : nullptr;
}

Peer& Leader::peer_for(const Member& member) {
  const auto found = std::ranges::find(peers_, member, &Peer::member);
  return found != peers_.end() ? *found : peers_.emplace_back(Peer{.member = member});
}

// With an empty name, any member will do.
const Peer* Leader::find_successor(const std::string& node) const {
  const auto found = std::ranges::find_if(peers_, [&](const Peer& peer) {
    return (node.empty() || peer.member.node == node) && self_.state().has(peer.member) &&
           peer.acknowledged.can_lead && !peer.is_late(self_.host.now(), self_.timeout());
  });
  return found != peers_.end() && self_.keeper.is_reachable() ? &*found : nullptr;
}

void Leader::drop_link(Peer& peer) {
  if (peer.link) {
    self_.network.close(*std::exchange(peer.link, std::nullopt));
    peer.has_lost_link = true;
    peer.is_joining = false;
  }
}

void Leader::expect_more_from(Peer& peer) {
  peer.expected = {stamp_, self_.log.progress().written, sync_through_};
  peer.expected_at = self_.host.now();
}

void Leader::send_heartbeats() {
  stamp_ = self_.host.now();
  const bool is_failing =
      is_stuck() || stamp_ > std::max(healthy_at_, self_.keeper.answered_at()) + self_.timeout();
  const Heartbeat heartbeat{stamp_, guarantees_.committed, self_.log.progress().written,
                            sync_through_, is_failing};
  for (const Peer& peer : peers_) {
    if (peer.link) {
      self_.network.send(*peer.link, heartbeat);
    }
  }
}

// The lease is a tenth shorter than the promises, because the clocks may run at different rates.
void Leader::update_guarantees() {
  const Log::Progress own = self_.log.progress();
  Ack lowest{stamp_, own.written, own.synced};
  for (const Peer& peer : peers_) {
    if (!waits_for(peer)) {
      continue;
    }
    lowest.stamp = std::min(lowest.stamp, peer.acknowledged.stamp);
    if (peer.link || self_.enforces(SafetyRule::commit_waits_for_every_member)) {
      lowest.written = std::min(lowest.written, peer.acknowledged.written);
      lowest.synced = std::min(lowest.synced, peer.acknowledged.synced);
    }
  }

  Guarantees next{guarantees_.committed, guarantees_.synced, {}, allowance()};
  if (self_.state().in_sync.size() >= self_.state().min_copies) {
    const int percent = self_.enforces(SafetyRule::lease_ends_before_the_promises) ? 90 : 200;
    next.committed = std::max(next.committed, lowest.written);
    next.synced = std::max(next.synced, lowest.synced);
    next.lease_end =
        lowest.stamp != Time() ? lowest.stamp + self_.timeout() / 100 * percent : Time();
  }
  if (next.committed > guarantees_.committed || next.committed >= own.written) {
    committed_at_ = self_.host.now();
  }
  if (std::exchange(guarantees_, next) != next) {
    self_.clients.rely_on(next);
  }
}

// Limits the writers while a joiner is far behind. They may add one byte for every two that it
// receives.
Position Leader::allowance() const {
  Position lowest = Guarantees().allowance;
  const uint64_t lag_max = self_.config.catching_up_lag_max;
  const Position end = self_.log.progress().written;
  for (const Peer& peer : peers_) {
    const Position written = std::max(peer.acknowledged.written, peer.stream_start);
    const bool is_active = peer.link && self_.host.now() < peer.heard_at + self_.timeout() / 2;
    if (is_active && !peer.is_copying && written + lag_max < end) {
      lowest =
          std::min(lowest, peer.leader_end_at_start + lag_max + (written - peer.stream_start) / 2);
    }
  }
  return lowest;
}

// While the lease has only just run out, replies are held, since it usually comes back.
void Leader::update_service() {
  const Time now = self_.host.now();
  const bool has_lease = now < guarantees_.lease_end;
  const bool has_late_member = std::ranges::any_of(peers_, [&](const Peer& peer) {
    return waits_for(peer) && peer.is_late(now, self_.timeout());
  });
  if (has_lease && !has_late_member) {
    healthy_at_ = now;
  }
  const bool is_stalled = now > committed_at_ + 2 * self_.timeout();
  if (!is_serving_ && has_lease && !is_stalled && guarantees_.committed >= term_entry_end_) {
    is_serving_ = true;
    self_.clients.accept_requests();
    self_.host.inform("serving as the leader");
  } else if (is_serving_ && !has_lease && now > healthy_at_ + 2 * self_.timeout()) {
    stop_serving(self_.keeper.is_reachable()
                     ? "fewer copies answer than --min-copies asks for"
                     : "a member does not answer, and etcd does not either");
  } else if (is_serving_ && has_lease && is_stalled) {
    stop_serving("a member that cannot be removed takes no data. Its log says why");
  }
}

void Leader::stop_serving(const std::string& reason) {
  is_serving_ = false;
  self_.clients.stop_requests();
  self_.clients.dismiss();
  self_.host.warn("not serving: " + reason);
}

// A new leader's commit position lags its predecessor's. A joiner that holds this term's entry
// holds all that the predecessor committed.
bool Leader::may_add(const Peer& joiner) const {
  const Ack& ack = joiner.acknowledged;
  const bool holds_commit =
      ack.written >= guarantees_.committed && ack.synced >= guarantees_.synced;
  return joiner.is_joining && !self_.state().has(joiner.member) &&
         (holds_commit || !self_.enforces(SafetyRule::joiner_holds_the_commit)) &&
         (ack.synced >= term_entry_end_ ||
          !self_.enforces(SafetyRule::joiner_holds_the_term_entry));
}

// One swap adds the joiners and removes the late members, so a joiner can replace a member.
void Leader::update_members() {
  if (self_.keeper.pending() || handover_ || is_stuck()) {
    return;
  }
  State next = self_.state();
  for (Peer& peer : peers_) {
    peer.is_joining = peer.is_joining && !self_.state().has(peer.member);
    if (may_add(peer) && self_.keeper.is_reachable() && next.in_sync.size() < nodes_max) {
      std::erase_if(next.in_sync, [&](const Member& old) { return old.node == peer.member.node; });
      next.in_sync.push_back(peer.member);
    }
  }
  for (const Peer& peer : peers_) {
    if (next.in_sync.size() > next.min_copies && peer.is_late(self_.host.now(), self_.timeout())) {
      std::erase(next.in_sync, peer.member);
    }
  }
  if (next.in_sync != self_.state().in_sync) {
    self_.keeper.propose(std::move(next));
  }
}

void Leader::begin_handover(const std::string& successor) {
  self_.clients.stop_requests();
  self_.log.end_term();
  self_.log.start_sync();
  ask_for_sync(self_.log.progress().written);
  handover_ = Handover{successor, self_.host.now() + self_.timeout() / 2};
}

void Leader::finish_handover() {
  const std::string successor = std::exchange(handover_, std::nullopt)->successor;
  const Peer* const peer = successor.empty() ? nullptr : find_successor(successor);
  const bool ends_term = self_.enforces(SafetyRule::term_ends_before_the_release);
  self_.clients.dismiss();
  if (ends_term) {
    guarantees_.lease_end = {};
    self_.clients.rely_on(guarantees_);
  }
  if (peer != nullptr) {
    self_.host.inform("handing over to " + successor);
    self_.network.send(*peer->link, Release());
  }
  ends_term ? resign() : self_.clients.accept_requests();
}

}  // namespace saekin::server::replication
