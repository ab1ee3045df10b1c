#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/durability/cluster_view.h"
#include "server/execute/counters.h"
#include "server/execute/hot_keys.h"
#include "server/execute/large_keys.h"
#include "server/execute/latency.h"
#include "server/execute/slow_log.h"
#include "server/setup/options.h"
#include "storage/store.h"

namespace saekin::server {

class Persistence;

// Tools list items by memcached's slab classes. Saekin reports every item as being in this class.
inline constexpr uint32_t item_class = 1;

struct Stat {
  std::string name;
  std::string value;
};

// Values that can go up and down. All threads share them.
struct Gauges {
  std::atomic<size_t> connections{0};
  std::atomic<size_t> buffer_bytes{0};
  std::atomic<size_t> paused_listeners{0};
};

// Gathers what the stat command reports. Thread-safe.
class Statistics {
 public:
  Statistics(const Options& options, storage::Store& store, Persistence* persistence = nullptr,
             const ClusterView* cluster = nullptr)
      : options_(options), store_(store), persistence_(persistence), cluster_(cluster) {}

  // These two return the counters for one more thread. They live as long as this object.
  Counters& add_thread();
  LatencyRecorder& add_latency_recorder();
  Gauges& gauges() { return gauges_; }
  SlowLog& slow_log() { return slow_log_; }
  HotKeys& hot_keys() { return hot_keys_; }
  LargeKeys& large_keys() { return large_keys_; }
  storage::RulesLock& rules_lock() { return store_.rules_lock(); }

  // Whether the group has keys, which only an administrator may see.
  static bool shows_keys(std::string_view group) {
    return group == "slowlog" || group == "hotkeys" || group == "largekeys";
  }

  // Returns the statistics of a group, or nothing if there is no such group. The empty name is the
  // general group. The name "reset" sets the counts to zero. The caller holds the rules lock.
  std::optional<std::vector<Stat>> report(std::string_view group);
  Latencies latencies();

 private:
  using Counts = std::array<uint64_t, counter_names.size()>;

  Counts sum_counts() const;
  Counts counts_since_reset() const;
  storage::Statistics store_since_reset() const;
  std::vector<Stat> general() const;
  std::vector<Stat> items() const;
  std::vector<Stat> slabs() const;
  std::vector<Stat> rules() const;
  std::vector<Stat> collections() const;
  std::vector<Stat> members() const;
  std::vector<Stat> settings() const;
  std::vector<Stat> keys_of(std::string_view group);

  const Options& options_;
  storage::Store& store_;
  Persistence* const persistence_;
  const ClusterView* const cluster_;
  const std::chrono::steady_clock::time_point started_at_ = std::chrono::steady_clock::now();
  Gauges gauges_;
  SlowLog slow_log_;
  HotKeys hot_keys_;
  LargeKeys large_keys_{store_};

  std::mutex mutex_;  // This guards the members below.
  std::deque<Counters> threads_;
  std::deque<LatencyRecorder> latency_recorders_;
  Counts counts_at_reset_{};
  storage::Statistics store_at_reset_;
};

}  // namespace saekin::server
