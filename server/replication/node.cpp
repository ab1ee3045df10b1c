#include "server/replication/node.h"

#include <algorithm>
#include <utility>

namespace saekin::server::replication {
namespace {

// A node without a leader reads the state at least this often, which bounds a switchover.
constexpr Time search_interval_max = std::chrono::milliseconds(40);

std::string names_in(const State& state) {
  std::string names;
  for (const Member& member : state.in_sync) {
    names += (names.empty() ? "" : ", ") + member.node;
  }
  return names;
}

std::string difference_between(const Settings& own, const Settings& cluster) {
  if (own.rules_digest != cluster.rules_digest) {
    return "rules are not";
  }
  return own.item_bytes_max != cluster.item_bytes_max ? "-I is not" : "-M is not";
}

}  // namespace

Node::Node(const Ports& ports, Config config, const Membership& membership)
    : self_(ports, std::move(config), membership) {
  election_.emplace(self_, follower_.emplace(self_));
}

void Node::tick() {
  if (!is_active()) {
    return;
  }
  if (leader_) {
    leader_->tick();
    follow_if_term_has_ended();
  } else if (self_.keeper.state()) {
    election_->tick();
    const bool may_follow =
        !election_->is_standing() || !self_.enforces(SafetyRule::candidate_acknowledges_nobody);
    if (may_follow && self_.state().settings == self_.settings_in(self_.state())) {
      follower_->tick();
    }
  }
  self_.keeper.poll(poll_interval());
}

void Node::on_etcd_answer(const EtcdAnswer& answer) {
  if (!is_active()) {
    return;
  }
  if (const std::string mismatch = answer.state ? mismatch_with(*answer.state) : "";
      !mismatch.empty()) {
    return halt(mismatch);
  }
  const std::optional<State> before = self_.keeper.state();
  if (!self_.keeper.on_answer(answer)) {
    return halt(
        "etcd has lost changes to the cluster's state. Stop all nodes, and run "
        "--force-leader on the one with the highest term and position");
  }
  const std::optional<State>& state = self_.keeper.state();
  const bool is_read = answer.outcome == EtcdAnswer::Outcome::read && !self_.keeper.pending();
  if (state && (!before || state->version != before->version)) {
    on_new_state(before);
  } else if (is_read && !state && self_.config.creates_cluster &&
             self_.membership.cluster_id == 0) {
    election_->create_cluster();
  } else if (is_read && leader_ && (!answer.state || answer.state->version < state->version)) {
    self_.keeper.propose(*state);  // Only a swap can tell a stale read from a loss.
  } else if (is_read && (!state || state->term < self_.membership.highest_term) &&
             !std::exchange(has_noted_absence_, true)) {
    self_.host.warn(
        self_.membership.cluster_id == 0
            ? "waiting for the cluster to be created; give its first node --cluster-init"
            : "etcd lacks the cluster's latest state. If it has lost its data, stop all "
              "nodes, and run --force-leader on the one with the highest term and position");
  }
  tick();
}

void Node::on_message(LinkId link, const Message& message) {
  if (!is_active()) {
    return self_.network.close(link);
  }
  if (follower_ && follower_->link() == link) {
    follower_->on_message(message);
    if (!follower_->link()) {
      tick();
    }
  } else if (election_ && election_->link() == link) {
    election_->on_message(message);
  } else {
    on_request(link, message);
    follow_if_term_has_ended();
  }
}

void Node::on_closed(LinkId link) {
  if (leader_) {
    leader_->on_closed(link);
  } else if (follower_->link() == link) {
    follower_->on_closed();
  } else if (election_->link() == link) {
    election_->on_closed();
  }
}

void Node::on_progress() {
  if (leader_) {
    leader_->on_progress();
    follow_if_term_has_ended();
  } else if (is_active()) {
    follower_->acknowledge_sync();
  }
}

void Node::ask_for_sync(Position position) {
  if (leader_) {
    leader_->ask_for_sync(std::min(position, self_.log.progress().written));
  }
}

void Node::leave() {
  is_leaving_ = true;
  leader_ ? leader_->hand_over() : follower_->hang_up();
}

Role Node::role() const {
  if (leader_) {
    return Role::leader;
  }
  return election_->is_standing() ? Role::candidate : Role::follower;
}

Time Node::ready_until() const {
  if (leader_) {
    return leader_->is_serving() ? leader_->guarantees().lease_end : Time();
  }
  return is_active() && !election_->is_standing() ? follower_->ready_until() : Time();
}

bool Node::is_active() const {
  return !has_halted_ && !has_left() && !(follower_ && follower_->is_restarting());
}

Time Node::poll_interval() const {
  const bool is_settled = leader_ || (follower_->is_following() && !election_->is_due());
  if (is_settled && !self_.keeper.pending()) {
    return self_.timeout() / 4;
  }
  return std::min(self_.timeout() / 20, search_interval_max);
}

void Node::on_new_state(const std::optional<State>& before) {
  const State& state = self_.state();
  self_.is_changing_settings &= state.settings != self_.config.settings;
  if (self_.membership.cluster_id == 0) {
    self_.membership.cluster_id = state.cluster_id;
    self_.save();
  }
  if (!before || before->in_sync != state.in_sync) {
    const std::string line = "in sync: " + names_in(state);
    state.in_sync.size() >= state.min_copies
        ? self_.host.inform(line)
        : self_.host.warn(line + ". Nothing is served until there are " +
                          std::to_string(state.min_copies) + " copies (--min-copies)");
  }

  if (leader_ && state.term != leader_->term()) {
    self_.host.warn("deposed: the cluster has gone on to term " + std::to_string(state.term));
    leader_->resign();
    follow_if_term_has_ended();
  } else if (!leader_ && election_->on_new_state()) {
    follower_->hang_up();
    election_.reset();
    follower_.reset();
    leader_.emplace(self_);
  }
}

// Returns why this node cannot be a part of the cluster, or the empty string.
std::string Node::mismatch_with(const State& state) {
  const bool is_member = state.has(self_.member());
  uint64_t own_id = self_.membership.cluster_id;
  if (own_id == 0 && !is_member) {
    const Log::Summary log = self_.log.summary();
    if (log.has_single_node_data) {
      return "the cluster exists already, and this folder holds a single node's data. Give an "
             "empty folder to join the cluster";
    }
    own_id = log.terms.empty() ? 0 : log.terms.back().cluster_id;
  }
  if (own_id != 0 && own_id != state.cluster_id) {
    return "the data folder belongs to another cluster than the one of this name in etcd. Check "
           "--cluster, --etcd and --data-dir";
  }
  if (state.format != self_.config.format) {
    return "the cluster uses format version " + std::to_string(state.format) +
           ", which this saekin cannot replicate";
  }
  const bool is_stale = self_.keeper.state() && state.version < self_.state().version;
  const Settings own = self_.settings_in(state);
  if (state.settings == own || is_stale) {
    return "";
  }
  if (self_.is_changing_settings) {
    return is_member ? "" : "--change-rules needs a stopped cluster, and a node that is in sync";
  }
  return "this node's " + difference_between(own, state.settings) +
         " the same as the cluster's. To change the cluster's, stop all nodes and start one that "
         "is in sync with --change-rules";
}

void Node::on_request(LinkId link, const Message& message) {
  if (const Ack* const ack = std::get_if<Ack>(&message);
      ack && leader_ && leader_->on_ack(link, *ack)) {
    return;
  }
  if (leader_ && leader_->has_link(link)) {  // No follower would have sent this.
    return leader_->on_closed(link);
  }
  if (const Hello* const hello = std::get_if<Hello>(&message); hello != nullptr && leader_) {
    return on_hello(link, *hello);
  }
  if (std::holds_alternative<Inquiry>(message)) {
    self_.network.send(link, report());
  } else if (const Switchover* const request = std::get_if<Switchover>(&message)) {
    const bool is_asked = leader_ && request->cluster_id == self_.membership.cluster_id;
    self_.network.send(link, Answer{is_asked ? leader_->hand_over_to(request->node)
                                             : "the node that was asked no longer leads"});
  }
  self_.network.close(link);
}

void Node::on_hello(LinkId link, const Hello& hello) {
  std::string refusal;
  if (hello.cluster_id != self_.membership.cluster_id) {
    refusal = "it belongs to another cluster";
  } else if (hello.node == self_.config.node || hello.token == self_.membership.token) {
    refusal = "it has the leader's name, or a copy of its folder";
  } else if (hello.node.empty() || hello.node.size() > name_bytes_max) {
    refusal = "its name is not valid";
  } else if (leader_->hears_namesake_of({hello.node, hello.token})) {
    refusal = "another running node has its name";
  } else {
    return leader_->on_hello(link, hello);
  }
  self_.network.send(link, Answer{refusal});
  self_.network.close(link);
}

Report Node::report() {
  return {.node = self_.config.node,
          .cluster_id = self_.membership.cluster_id,
          .token = self_.membership.token,
          .is_doubtful = self_.membership.is_doubtful,
          .is_leader = leader_.has_value(),
          .is_ready = self_.host.now() < ready_until(),
          .last_term = self_.log.summary().last_term(),
          .end = self_.log.progress().written};
}

void Node::follow_if_term_has_ended() {
  if (leader_ && leader_->has_ended()) {
    leader_.reset();
    election_.emplace(self_, follower_.emplace(self_));
  }
}

void Node::halt(const std::string& reason) {
  leader_ ? leader_->resign() : follower_->hang_up();
  follow_if_term_has_ended();
  has_halted_ = true;
  self_.host.halt(reason);
}

}  // namespace saekin::server::replication
