#include "server/replication/state_keeper.h"

#include <utility>

namespace saekin::server::replication {

void StateKeeper::poll(Time interval) {
  if (!is_asking_ && (has_unsent_swap_ || !asked_at_ || host_.now() >= *asked_at_ + interval)) {
    ask();
  }
}

void StateKeeper::propose(State next) {
  next.version = state_ ? state_->version + 1 : 1;
  next.stored_text.clear();
  pending_ = std::move(next);
  has_unsent_swap_ = true;
  if (!is_asking_) {
    ask();
  }
}

bool StateKeeper::on_answer(const EtcdAnswer& answer) {
  is_asking_ = false;
  is_reachable_ = answer.outcome != EtcdAnswer::Outcome::none;
  if (!is_reachable_) {
    return true;
  }
  answered_at_ = host_.now();
  if (answer.state && (!state_ || answer.state->version > state_->version)) {
    state_ = answer.state;
    pending_.reset();
    has_unsent_swap_ = false;
    return true;
  }
  // A read is only a hint, so an older one is ignored.
  return answer.outcome != EtcdAnswer::Outcome::refused;
}

void StateKeeper::ask() {
  is_asking_ = true;
  has_unsent_swap_ = false;
  asked_at_ = host_.now();
  pending_ ? etcd_.swap(state_, *pending_) : etcd_.read();
}

}  // namespace saekin::server::replication
