#pragma once

#include <cstddef>
#include <optional>
#include <thread>

#include <asio/io_context.hpp>

#include "server/dialects/context.h"
#include "server/network/arrival.h"
#include "server/network/buffer_budget.h"
#include "server/network/connection.h"

namespace saekin::server {

// A thread with its own event loop, and the connections that stay on it. Its public members may be
// called from any other thread.
class Worker {
 public:
  // Starts the thread.
  Worker(const Services& services, BufferBudget& budget);
  // Stops, and waits for the thread.
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  void adopt(const Arrival& arrival);
  // To be called each second. Closes connections that have timed out, and reclaims expired items, a
  // step at a time between the connections' turns.
  void tick();
  void stop();

 private:
  void run();
  void serve(const Arrival& arrival);
  void check_timeouts();
  void start_sweep();
  void continue_sweep();

  Workspace workspace_;
  size_t sweep_steps_left_ = 0;
  bool stopping_ = false;
  asio::io_context io_{1};  // its handlers own the connections, so it must go before workspace_
  std::optional<JournalWait> journal_wait_;
  std::thread thread_;
};

}  // namespace saekin::server
