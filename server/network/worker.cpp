#include "server/network/worker.h"

#include <unistd.h>

#include <memory>
#include <utility>

#include <asio/executor_work_guard.hpp>
#include <asio/post.hpp>
#include <spdlog/spdlog.h>

namespace saekin::server {
namespace {

// A step cleans at most one 64 KiB segment, so each worker searches up to 256 MiB a second.
constexpr size_t steps_per_sweep_max = 4096;

}  // namespace

Worker::Worker(storage::Store& store, Statistics& statistics, BufferBudget& budget)
    : Worker(store, statistics, budget, statistics.add_thread()) {}

Worker::Worker(storage::Store& store, Statistics& statistics, BufferBudget& budget,
               Counters& counters)
    : store_(store),
      workspace_{counters, statistics.gauges(), budget, Commands(store, statistics, counters)} {
  // Asio opens its descriptors on first use. That must not be when they have run out.
  const Socket first_use(io_);
  thread_ = std::thread([this] { run(); });
}

Worker::~Worker() {
  stop();
  thread_.join();
}

void Worker::adopt(const Stream& protocol, Socket::native_handle_type descriptor) {
  asio::post(io_, [this, protocol, descriptor] {
    Socket socket(io_);
    asio::error_code error;
    socket.assign(protocol, descriptor, error);
    if (error) {
      spdlog::warn("cannot serve a new connection: {}", error.message());
      ::close(descriptor);
      --workspace_.gauges.connections;
      return;
    }
    std::make_shared<Connection>(std::move(socket), workspace_)->start();
  });
}

void Worker::sweep() {
  asio::post(io_, [this] {
    const bool under_way = sweep_steps_left_ != 0;
    sweep_steps_left_ = steps_per_sweep_max;
    if (!under_way) {
      continue_sweep();
    }
  });
}

void Worker::stop() {
  asio::post(io_, [this] {
    if (!std::exchange(stopping_, true)) {
      io_.stop();
    }
  });
}

void Worker::run() {
  auto keep_running = asio::make_work_guard(io_);
  io_.run();

  io_.restart();
  for (Connection* connection : workspace_.connections) {
    connection->stop();
  }
  keep_running.reset();
  io_.run_for(drain_time_max);
}

void Worker::continue_sweep() {
  if (--sweep_steps_left_ != 0 && !stopping_ && store_.sweep()) {
    asio::post(io_, [this] { continue_sweep(); });
  } else {
    sweep_steps_left_ = 0;
  }
}

}  // namespace saekin::server
