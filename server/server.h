#pragma once

#include <chrono>
#include <deque>
#include <memory>
#include <optional>
#include <set>

#include <asio/io_context.hpp>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>

#include "server/cluster/cluster.h"
#include "server/durability/persistence.h"
#include "server/durability/store_time.h"
#include "server/execute/statistics.h"
#include "server/monitoring/metrics_port.h"
#include "server/network/buffer_budget.h"
#include "server/network/listener.h"
#include "server/network/worker.h"
#include "server/security/credentials.h"
#include "storage/store.h"

namespace saekin::server {

// Connects the parts. The main thread accepts clients, keeps the time and waits for a signal.
class Server {
 public:
  enum class Ending : uint8_t { stopped, must_reload };

  // Call this before a server is constructed. A SIGHUP during its load is then handled afterwards.
  static void defer_signals();

  // Loads the data and opens the ports. Only the node of a cluster uses `cluster_view`.
  Server(Options options, Credentials& credentials, ClusterView& cluster_view);

  // The ports that the system has chosen are filled in.
  const Options& options() const { return options_; }
  const std::deque<Listener>& listeners() const { return listeners_; }

  // Call this before run().
  bool has_applied_rules() const { return store_.has_applied_rules(); }

  // Throws std::runtime_error if a cluster's node has found that it cannot take part.
  Ending run();

 private:
  storage::StoreConfig store_config() const;
  std::unique_ptr<Persistence> load_data_folder();
  size_t settle_buffer_limit();
  void serve_metrics();
  void open_replica_port(Listener::Admission admission);
  void join_cluster();
  void await_signal();
  void stop();
  void request_snapshot();
  void reload_files();
  RuleRequests::Hooks rule_hooks();
  void tick();

  Options options_;
  Credentials& credentials_;
  ClusterView* const cluster_view_;  // This is null on a single node.
  const StoreTime::Steady::time_point started_at_ = StoreTime::Steady::now();
  storage::Store store_;
  // These three exist with --data-dir, and the second only in a cluster.
  std::unique_ptr<storage::Folder> folder_;
  std::optional<MembershipFile> membership_file_;
  const std::unique_ptr<Persistence> persistence_;
  StoreTime time_;
  Statistics statistics_;
  BufferBudget budget_;
  Bucket bucket_{options_, cluster_view_};
  RuleRequests rule_requests_{options_, store_, rule_hooks()};

  asio::io_context io_{1};
  asio::signal_set signals_{io_, SIGTERM, SIGINT, SIGHUP};
  asio::steady_timer tick_timer_{io_};
  std::deque<Worker> workers_;
  std::deque<Listener> listeners_;
  std::deque<Listener> replica_listeners_;
  std::optional<MetricsPort> metrics_port_;
  size_t assigned_ = 0;
  bool is_stopping_ = false;
  ClusterEnding cluster_ending_;
  std::optional<Cluster> cluster_;
};

}  // namespace saekin::server
