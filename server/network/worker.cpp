#include "server/network/worker.h"

#include <unistd.h>

#include <algorithm>
#include <future>
#include <memory>
#include <utility>

#include <asio/executor_work_guard.hpp>
#include <asio/post.hpp>
#include <spdlog/spdlog.h>

#include "server/network/relay.h"

namespace saekin::server {
namespace {

// Keeping its two buffers spares a thread an allocation for each large request or reply. The
// threads share one allowance, so that a machine with many cores stays within the same bound.
size_t idle_bytes_max_for(size_t threads) {
  return std::clamp(8 * mebibyte / threads, output_bytes_per_turn, 2 * mebibyte);
}

}  // namespace

Worker::Worker(const Services& services, storage::Store& store, ReplyGate* gate,
               BufferBudget& budget)
    : workspace_{Context(services, store), budget, idle_bytes_max_for(services.options.threads),
                 gate},
      background_work_(io_, store) {
  // Asio opens its own descriptors on first use. Doing that now ensures that some are still free.
  const Socket first_use(io_);
  workspace_.handshakes = &handshakes_;
  if (gate != nullptr) {
    workspace_.journal_wait = &journal_wait_.emplace(io_, *gate);
  }
  if (services.options.metrics.port) {
    workspace_.latency = &services.statistics.add_latency_recorder();
  }
  thread_ = std::thread([this] { run(); });
}

Worker::~Worker() {
  stop();
  thread_.join();
}

void Worker::assign(const AcceptedSocket& accepted) {
  asio::post(io_, [this, accepted] { serve(accepted); });
}

void Worker::tick() {
  replication::Time none{};
  unanswered_tick_at_.compare_exchange_strong(none, boot_time());
  asio::post(io_, [this] {
    unanswered_tick_at_ = replication::Time();
    check_timeouts();
    background_work_.start_sweep();
  });
}

void Worker::work_on_rules() {
  asio::post(io_, [this] { background_work_.start_rule_change(); });
}

void Worker::stop() {
  asio::post(io_, [this] {
    if (!std::exchange(stopping_, true)) {
      background_work_.stop();
      io_.stop();
    }
  });
}

void Worker::adopt(Transport transport) {
  transport.move_to(io_);
  asio::post(io_, [this, transport = std::move(transport)]() mutable {
    workspace_.context.counters.add(Counter::total_connections);
    const ListenerInfo listener{.uses_tls = workspace_.context.options.tls.enabled,
                                .is_relayed = true};
    std::make_shared<Connection>(std::move(transport), listener, workspace_)->start();
  });
}

// Whatever closes here stays in its set until its pending wait has ended.
void Worker::dismiss(Dismissal whom) {
  asio::post(io_, [this, whom] {
    for (Relay* relay : workspace_.relays) {
      if (relay->is_relaying()) {
        relay->close();
      }
    }
    for (Connection* connection : workspace_.connections) {
      const bool reads_replica = connection->listener_info().is_replica_port;
      if (whom == Dismissal::connections || (whom != Dismissal::relays && reads_replica)) {
        connection->dismiss();
      }
    }
    journal_wait_->wake_all();
  });
}

void Worker::await_turn() {
  std::packaged_task<void()> turn([] {});
  const std::future<void> done = turn.get_future();
  asio::post(io_, [turn = std::move(turn)]() mutable { turn(); });
  done.wait();
}

replication::Time Worker::silence() const {
  const replication::Time ticked_at = unanswered_tick_at_;
  return ticked_at != replication::Time() ? boot_time() - ticked_at : ticked_at;
}

void Worker::run() {
  auto keep_running = asio::make_work_guard(io_);
  io_.run();

  io_.restart();
  for (Connection* connection : workspace_.connections) {
    connection->stop();
  }
  for (Relay* relay : workspace_.relays) {
    relay->close();
  }
  keep_running.reset();
  io_.run_for(drain_time_max);
}

void Worker::serve(const AcceptedSocket& accepted) {
  Context& context = workspace_.context;
  Socket socket(io_);
  asio::error_code error;
  socket.assign(accepted.protocol, accepted.descriptor, error);
  if (error) {
    spdlog::warn("cannot serve a new connection: {}", error.message());
    ::close(accepted.descriptor);
    --context.statistics.gauges().connections;
    return;
  }
  Transport transport(std::move(socket), accepted.listener_info.uses_tls
                                             ? context.credentials.tls_context()
                                             : nullptr);
  const ListenerInfo& listener = accepted.listener_info;
  if (context.cluster != nullptr && !listener.is_replica_port &&
      !workspace_.gate->cluster()->is_open()) {
    std::make_shared<Relay>(std::move(transport), listener, workspace_)->start();
  } else {
    std::make_shared<Connection>(std::move(transport), listener, workspace_)->start();
  }
}

void Worker::check_timeouts() {
  const Options& options = workspace_.context.options;
  if (options.idle_seconds_max != 0 || options.tls.enabled) {
    // A connection that closes here stays in the set until its pending wait has ended.
    for (Connection* connection : workspace_.connections) {
      connection->check_timeouts();
    }
    for (Relay* relay : workspace_.relays) {
      relay->check_timeouts();
    }
  }
}

}  // namespace saekin::server
