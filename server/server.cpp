#include "server/server.h"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <future>
#include <stdexcept>
#include <vector>

#include <asio/post.hpp>
#include <spdlog/spdlog.h>

#include "server/cluster/settings.h"
#include "server/network/listening_sockets.h"
#include "server/setup/logging.h"
#include "server/setup/store_config.h"
#include "storage/journal/posix_folder.h"

namespace saekin::server {
namespace {

// This is set if SIGHUP arrives before the event loop handles signals, as during a long load.
volatile std::sig_atomic_t has_missed_reload = 0;

NodeAddress address_of(const ClusterOptions& cluster, const std::deque<Listener>& listeners) {
  NodeAddress address{cluster.node, cluster.peer_advertise.host, cluster.peer_advertise.port,
                      cluster.advertised_host};
  for (const Listener& listener : listeners) {
    uint16_t& port = listener.uses_tls() ? address.tls_port : address.port;
    port = port != 0 ? port : listener.port();
  }
  return address;
}

}  // namespace

void Server::defer_signals() {
  std::signal(SIGHUP, [](int) { has_missed_reload = 1; });
  std::signal(SIGUSR1, SIG_IGN);
}

Server::Server(Options options, Credentials& credentials, ClusterView& cluster_view)
    : options_(std::move(options)),
      credentials_(credentials),
      cluster_view_(options_.cluster.is_enabled() ? &cluster_view : nullptr),
      store_(store_config()),
      persistence_(load_data_folder()),
      time_(persistence_ ? persistence_->data().time_of_load() : store_.clock().time_point(),
            started_at_),
      statistics_(options_, store_, persistence_.get(), cluster_view_),
      budget_(settle_buffer_limit(), statistics_.gauges().buffer_bytes) {
  signals_.add(SIGUSR1);
  if (cluster_view_ == nullptr) {
    store_.create_declared_collections();
  }
  std::vector<ListeningSocket> sockets = open_listening_sockets(io_, options_);
  ReplyGate* const gate = persistence_ ? &persistence_->gate() : nullptr;
  for (size_t index = 0; index < options_.threads; ++index) {
    workers_.emplace_back(Services{options_, statistics_, credentials_, bucket_, rule_requests_,
                                   persistence_.get(), cluster_view_},
                          store_, gate, budget_);
  }
  const Listener::Admission admission{.connections_max = options_.connections_max,
                                      .backlog = options_.backlog,
                                      .gauges = statistics_.gauges(),
                                      .counters = statistics_.add_thread(),
                                      .assign = [this](const AcceptedSocket& accepted) {
                                        workers_[assigned_++ % workers_.size()].assign(accepted);
                                      }};
  for (ListeningSocket& socket : sockets) {
    listeners_.emplace_back(std::move(socket), admission);
  }
  if (options_.metrics.port) {
    serve_metrics();
  }
  if (options_.cluster.replica_port) {
    open_replica_port(admission);
  }
  if (cluster_view_ != nullptr) {
    join_cluster();
  }
}

Server::Ending Server::run() {
  await_signal();
  if (has_missed_reload != 0) {
    has_missed_reload = 0;
    reload_files();
  }
  tick();
  if (cluster_) {
    cluster_->start();
  }
  io_.run();

  cluster_.reset();
  listeners_.clear();
  replica_listeners_.clear();
  for (Worker& worker : workers_) {
    worker.stop();
  }
  workers_.clear();
  if (persistence_) {
    persistence_->close();
  }
  if (cluster_ending_.cut_at) {
    persistence_->data().cut(*cluster_ending_.cut_at);
  }
  if (membership_file_) {
    membership_file_->note_clean_stop();
  }
  if (!cluster_ending_.failure.empty()) {
    throw std::runtime_error(cluster_ending_.failure);
  }
  if (!cluster_ending_.must_reload || is_stopping_) {
    return Ending::stopped;
  }
  signals_.clear();
  defer_signals();
  return Ending::must_reload;
}

storage::StoreConfig Server::store_config() const {
  storage::StoreConfig config = store_config_for(options_);
  config.on_first_eviction = [this] {
    spdlog::warn("memory is full ({} MiB): evicting items. Raise -m, or refuse writes with -M",
                 store_.memory_bytes() / mebibyte);
  };
  config.reporter = log_reporter();
  return config;
}

// The load runs before the usual signal handlers are installed. It is safe to exit at any point.
std::unique_ptr<Persistence> Server::load_data_folder() {
  if (options_.data_dir.empty()) {
    return nullptr;
  }
  std::signal(SIGTERM, [](int) { std::_Exit(EXIT_SUCCESS); });
  std::signal(SIGINT, [](int) { std::_Exit(EXIT_SUCCESS); });
  folder_ = storage::open_folder_to_write(options_.data_dir);
  std::optional<storage::ClusterStart> cluster;
  if (cluster_view_ != nullptr) {
    cluster = load_config_of(options_, membership_file_.emplace(*folder_).membership());
  } else {
    refuse_folder_of_cluster(*folder_);
  }
  return std::make_unique<Persistence>(options_, store_, *folder_, cluster);
}

// An item that was stored under a larger -I must still fit in a reply.
size_t Server::settle_buffer_limit() {
  const size_t needed_bytes =
      persistence_ ? items_buffered_min * persistence_->largest_loaded_value_bytes() : 0;
  if (needed_bytes > options_.buffer_bytes_max) {
    spdlog::warn(
        "raising --buffer-limit, because the data folder has an item that is larger than -I");
    options_.buffer_bytes_max = needed_bytes;
  }
  return options_.buffer_bytes_max;
}

void Server::serve_metrics() {
  std::set<asio::ip::address> hosts;
  for (const Listener& listener : listeners_) {
    if (const std::optional<asio::ip::address> host = listener.host()) {
      hosts.insert(*host);
    }
  }
  if (std::ranges::none_of(hosts, &asio::ip::address::is_v4)) {
    hosts.insert(asio::ip::address_v4::loopback());
  }
  metrics_port_.emplace(hosts, options_.metrics, credentials_, statistics_, cluster_view_);
}

// The port is opened once now, so that a mistake stops the start.
void Server::open_replica_port(Listener::Admission admission) {
  admission.is_replica_port = true;
  std::set<asio::ip::address> hosts;
  for (const Listener& listener : listeners_) {
    const asio::ip::tcp::endpoint endpoint(listener.host().value(), *options_.cluster.replica_port);
    if (hosts.insert(endpoint.address()).second) {
      replica_listeners_
          .emplace_back(ListeningSocket{listen_on(io_, endpoint), listener.uses_tls()}, admission)
          .set_listening(false);
    }
  }
}

void Server::join_cluster() {
  const auto on_readiness = [this](bool is_ready) {
    asio::post(io_, [this, is_ready] {
      for (Listener& listener : replica_listeners_) {
        listener.set_listening(is_ready);
      }
    });
  };
  const auto on_end = [this](const ClusterEnding& ending) {
    asio::post(io_, [this, ending] {
      cluster_ending_ = ending;
      io_.stop();
    });
  };
  cluster_.emplace(Cluster::Parts{options_, credentials_, store_, *persistence_, *membership_file_,
                                  time_, *cluster_view_, statistics_.gauges(), workers_,
                                  address_of(options_.cluster, listeners_), on_readiness, on_end});
}

void Server::await_signal() {
  signals_.async_wait([this](asio::error_code, int signal) {
    if (signal == SIGINT || signal == SIGTERM) {
      spdlog::info("stopping on {}", signal == SIGINT ? "SIGINT" : "SIGTERM");
      return stop();
    }
    signal == SIGHUP ? reload_files() : request_snapshot();
    await_signal();
  });
}

// A cluster's node first hands over, and then stops the event loop itself.
void Server::stop() {
  is_stopping_ = true;
  cluster_ ? cluster_->leave() : io_.stop();
}

void Server::request_snapshot() {
  if (persistence_) {
    persistence_->snapshotter().request();
  } else {
    spdlog::warn("SIGUSR1 asks for a snapshot, but there is no --data-dir");
  }
}

void Server::reload_files() {
  if (options_.login.is_required()) {
    credentials_.reload_users();
  }
  if (options_.tls.enabled) {
    credentials_.reload_certificates();
  }
  if (options_.cluster.uses_tls()) {
    credentials_.reload_peer_certificates();
  }
  rule_requests_.reload_if_edited();
}

// A client's request arrives on a worker, and the list of workers is the main thread's.
RuleRequests::Hooks Server::rule_hooks() {
  RuleRequests::Hooks hooks{
      .on_request = [this] { asio::post(io_, [this] { workers_.front().work_on_rules(); }); }};
  if (options_.cluster.is_enabled()) {
    hooks.before_commit = [cluster = options_.cluster] {
      return std::async(std::launch::async, note_applied_rules, cluster);
    };
  }
  return hooks;
}

// Runs as each second begins. storage/base/clock.h explains the store's time and its offset.
void Server::tick() {
  const storage::TimePoint now = time_.now();
  const auto offset = std::chrono::system_clock::now() - now;
  store_.set_clock_offset(std::chrono::round<std::chrono::seconds>(offset).count());
  persistence_ ? persistence_->tick(now) : store_.advance_clock(now);
  if (options_.allows_listing) {
    const auto rules_lock = store_.rules_lock().share();
    statistics_.large_keys().search();
  }
  bucket_.scans().close_idle(store_.now());
  for (Worker& worker : workers_) {
    worker.tick();
  }
  workers_.front().work_on_rules();
  const auto next_second = std::chrono::floor<std::chrono::seconds>(now) + std::chrono::seconds(1);
  tick_timer_.expires_after(
      std::min<std::chrono::nanoseconds>(next_second - time_.now(), std::chrono::seconds(1)));
  tick_timer_.async_wait([this](asio::error_code) { tick(); });
}

}  // namespace saekin::server
