#pragma once

#include <chrono>
#include <cstddef>
#include <optional>

#include <asio/io_context.hpp>

#include "storage/store.h"

namespace saekin::server {

// The store's work that no request asks for. It runs in short steps on one worker's event loop,
// between the turns of its connections. Only that worker's thread may use it.
class BackgroundWork {
 public:
  BackgroundWork(asio::io_context& io, storage::Store& store) : io_(io), store_(store) {}

  // These two may be called while their work is already under way.
  void start_sweep();
  void start_rule_change();
  void stop() { is_stopped_ = true; }

 private:
  using Clock = std::chrono::steady_clock;

  void continue_sweep();
  bool sweep();
  void continue_rule_change();

  asio::io_context& io_;
  storage::Store& store_;
  size_t sweep_steps_left_ = 0;
  // This is empty unless the rules are being changed.
  std::optional<Clock::time_point> last_rule_step_at_;
  bool is_stopped_ = false;
};

}  // namespace saekin::server
