#pragma once

#include <optional>

#include "server/replication/ports.h"

namespace saekin::server::replication {

// Holds the newest state that this node has seen, and changes it by compare-and-swap. It has one
// request to etcd under way at a time.
//
// A swap that gets no answer may still be applied. It is therefore pending, and is sent again,
// until the version has moved. What the state then says is its outcome.
class StateKeeper {
 public:
  StateKeeper(Host& host, Etcd& etcd) : host_(host), etcd_(etcd), answered_at_(host.now()) {}

  // This is empty until etcd has shown a state.
  const std::optional<State>& state() const { return state_; }
  const std::optional<State>& pending() const { return pending_; }

  // Whether the last request was answered.
  bool is_reachable() const { return is_reachable_; }
  Time answered_at() const { return answered_at_; }

  // Reads the state, or repeats the pending swap, if the last request is this old.
  void poll(Time interval);
  // No swap may be pending. This sets the version.
  void propose(State next);
  // Returns false if a refused swap proves that etcd has lost changes.
  [[nodiscard]] bool on_answer(const EtcdAnswer& answer);

 private:
  void ask();

  Host& host_;
  Etcd& etcd_;
  std::optional<State> state_;
  std::optional<State> pending_;
  bool is_asking_ = false;
  bool has_unsent_swap_ = false;
  bool is_reachable_ = false;
  std::optional<Time> asked_at_;
  Time answered_at_;
};

}  // namespace saekin::server::replication
