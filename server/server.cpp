#include "server/server.h"

#include <chrono>
#include <csignal>
#include <deque>
#include <random>
#include <vector>

#include <asio/io_context.hpp>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>
#include <spdlog/spdlog.h>

#include "server/commands/statistics.h"
#include "server/network/buffer_budget.h"
#include "server/network/listener.h"
#include "server/network/listening_sockets.h"
#include "server/network/worker.h"
#include "server/setup/process.h"
#include "server/version.h"
#include "storage/store.h"

namespace saekin::server {
namespace {

using std::chrono::steady_clock;

// Beyond the clients' own: an event loop has three, and the rest are listeners, logs and signals.
size_t descriptors_needed(const Options& options) {
  return options.connections_max + 3 * options.threads + 32;
}

// Clients cannot choose keys that collide if they cannot know the seed.
uint64_t random_seed() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

// Connects the parts. The main thread accepts clients, keeps the time and waits for a signal.
class Server {
 public:
  explicit Server(Options options)
      : options_(std::move(options)),
        store_(store_config()),
        statistics_(options_, store_),
        budget_(options_.buffer_bytes_max, statistics_.gauges().buffer_bytes) {
    std::vector<Acceptor> acceptors = open_listening_sockets(io_, options_);
    for (size_t index = 0; index < options_.threads; ++index) {
      workers_.emplace_back(store_, statistics_, budget_);
    }
    const Listener::Admission admission{
        .connections_max = options_.connections_max,
        .gauges = statistics_.gauges(),
        .counters = statistics_.add_thread(),
        .adopt = [this](const Stream& protocol, Socket::native_handle_type descriptor) {
          workers_[adopted_++ % workers_.size()].adopt(protocol, descriptor);
        }};
    for (Acceptor& acceptor : acceptors) {
      listeners_.emplace_back(std::move(acceptor), admission);
    }
  }

  void log_start() const {
    std::vector<std::string> addresses;
    addresses.reserve(listeners_.size());
    for (const Listener& listener : listeners_) {
      addresses.push_back(listener.address());
    }
    spdlog::info("saekin {} listening on {}", saekin_version, fmt::join(addresses, ", "));
    spdlog::info(
        "limits: memory {} MiB ({} when full), item size {} bytes, buffers {} MiB, "
        "connections {}, threads {}",
        options_.memory_bytes / mebibyte, options_.evict ? "evicts" : "refuses writes",
        options_.item_bytes_max, options_.buffer_bytes_max / mebibyte, options_.connections_max,
        options_.threads);
  }

  void run() {
    signals_.async_wait([this](asio::error_code, int signal) {
      spdlog::info("stopping on {}", signal == SIGINT ? "SIGINT" : "SIGTERM");
      io_.stop();
    });
    tick();
    io_.run();

    listeners_.clear();
    for (Worker& worker : workers_) {
      worker.stop();
    }
    workers_.clear();
  }

 private:
  storage::StoreConfig store_config() const {
    const auto warn = [memory_bytes = options_.memory_bytes] {
      spdlog::warn("memory is full ({} MiB): evicting items. Raise -m, or refuse writes with -M",
                   memory_bytes / mebibyte);
    };
    return {.memory_bytes = options_.memory_bytes,
            .item_bytes_max = options_.item_bytes_max,
            .evict = options_.evict,
            .threads = options_.threads,
            .hash_seed = random_seed(),
            .start_time = started_at_,
            .on_first_eviction = warn};
  }

  // Runs as each second begins. The wall clock is read only at the start, so that setting it
  // neither expires items nor prolongs them.
  void tick() {
    const storage::TimePoint now = started_at_ + (steady_clock::now() - started_at_steady_);
    store_.advance_clock(now);
    for (Worker& worker : workers_) {
      worker.sweep();
    }
    const auto next_second =
        std::chrono::floor<std::chrono::seconds>(now) + std::chrono::seconds(1);
    tick_timer_.expires_at(started_at_steady_ + (next_second - started_at_));
    tick_timer_.async_wait([this](asio::error_code) { tick(); });
  }

  Options options_;
  const storage::TimePoint started_at_ = std::chrono::system_clock::now();
  const steady_clock::time_point started_at_steady_ = steady_clock::now();
  storage::Store store_;
  Statistics statistics_;
  BufferBudget budget_;

  asio::io_context io_{1};
  asio::signal_set signals_{io_, SIGTERM, SIGINT};
  asio::steady_timer tick_timer_{io_};
  std::deque<Worker> workers_;
  std::deque<Listener> listeners_;
  size_t adopted_ = 0;
};

}  // namespace

void serve(Options options) {
  const size_t descriptors_wanted = descriptors_needed(options);
  const size_t descriptors = raise_descriptor_limit(descriptors_wanted);
  if (!options.user.empty()) {
    become_user(options.user);
  }

  Server server(std::move(options));
  server.log_start();
  if (descriptors < descriptors_wanted) {
    spdlog::warn("-c needs {} open files, but the system allows {}; further clients will wait",
                 descriptors_wanted, descriptors);
  }
  server.run();
}

}  // namespace saekin::server
