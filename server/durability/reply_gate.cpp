#include "server/durability/reply_gate.h"

#include <algorithm>
#include <utility>

#include "server/durability/disk_failure.h"

namespace saekin::server {

std::optional<ReplyGate::Ticket> ReplyGate::ticket_to_start_turn() const {
  const Position end = journal_.end();
  if (cluster_ == nullptr || end <= cluster_->committed() + CommitGate::uncommitted_bytes_max) {
    return std::nullopt;
  }
  return Ticket{.commit_through = end - CommitGate::uncommitted_bytes_max};
}

ReplyGate::Ticket ReplyGate::end_turn(const Dependencies& dependencies) {
  const Position end = journal_.end();
  or_exit([&] { journal_.write(); });

  Ticket ticket{.sync_through = std::min(dependencies.sync_through, end),
                .commit_through = std::min(dependencies.commit_through, end)};
  if (dependencies.has_written) {
    ticket.sync_through = std::max(ticket.sync_through, std::min(sync_due_.load(), end));
    ticket.wrote_through = ticket.commit_through = end;
    if (end >= snapshot_at_ && snapshot_at_.exchange(unlimited) != unlimited) {
      snapshot_wakeup_.signal();
    }
  }
  if (ticket.sync_through > journal_.synced()) {
    sync_wakeup_.signal();
  }
  if (cluster_ != nullptr && ticket.sync_through > cluster_->synced()) {
    cluster_->want_sync(ticket.sync_through);
  }
  return ticket;
}

void ReplyGate::subscribe(const void* owner, std::function<void()> listener) {
  const std::lock_guard lock(listeners_mutex_);
  listeners_.emplace(owner, std::move(listener));
}

void ReplyGate::unsubscribe(const void* owner) {
  const std::lock_guard lock(listeners_mutex_);
  listeners_.erase(owner);
}

void ReplyGate::tick() {
  sync_due_ = std::exchange(end_at_last_tick_, journal_.end());
}

void ReplyGate::on_synced() {
  cluster_ != nullptr ? cluster_->notify() : announce();
}

void ReplyGate::limit(Position snapshot_at, Position allowance) {
  snapshot_at_ = snapshot_at;
  const Position allowance_before = allowance_.exchange(allowance);
  if (allowance_before < journal_.end()) {
    announce();
  }
}

void ReplyGate::announce() {
  const std::lock_guard lock(listeners_mutex_);
  for (const auto& [owner, listener] : listeners_) {
    listener();
  }
}

}  // namespace saekin::server
