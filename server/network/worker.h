#pragma once

#include <chrono>
#include <cstddef>
#include <thread>

#include <asio/io_context.hpp>

#include "server/commands/statistics.h"
#include "server/network/buffer_budget.h"
#include "server/network/connection.h"
#include "server/network/socket.h"
#include "storage/store.h"

namespace saekin::server {

// A thread with its own event loop, and the connections that stay on it. Its public members may be
// called from any other thread.
class Worker {
 public:
  // How long stop() lets clients take over the replies that they are owed.
  static constexpr std::chrono::seconds drain_time_max{5};

  // Starts the thread.
  Worker(storage::Store& store, Statistics& statistics, BufferBudget& budget);
  // Stops, and waits for the thread.
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  // Serves a connected socket, and takes over its descriptor and its count in the gauge.
  void adopt(const Stream& protocol, Socket::native_handle_type descriptor);
  // Reclaims expired items, a step at a time between the connections' turns.
  void sweep();
  void stop();

 private:
  Worker(storage::Store& store, Statistics& statistics, BufferBudget& budget, Counters& counters);

  void run();
  void continue_sweep();

  storage::Store& store_;
  Workspace workspace_;
  size_t sweep_steps_left_ = 0;
  bool stopping_ = false;
  asio::io_context io_{1};  // its handlers own the connections, so it must go before workspace_
  std::thread thread_;
};

}  // namespace saekin::server
