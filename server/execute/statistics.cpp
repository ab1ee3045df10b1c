#include "server/execute/statistics.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <functional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "server/durability/persistence.h"
#include "server/setup/logging.h"
#include "server/setup/version.h"

namespace saekin::server {
namespace {

constexpr std::array counters_of_a_class{
    Counter::get_hits,  Counter::cmd_set,  Counter::delete_hits, Counter::incr_hits,
    Counter::decr_hits, Counter::cas_hits, Counter::cas_badval,  Counter::touch_hits};

template <typename T>
Stat stat(std::string_view name, const T& value) {
  return {std::string(name), fmt::to_string(value)};
}

Stat setting(std::string_view name, bool on) {
  return stat(name, on ? "yes" : "no");
}

std::string_view name_of(Protocols protocols) {
  if (protocols == Protocols::all) {
    return "auto-negotiate";
  }
  return protocols == Protocols::text ? "ascii" : "binary";
}

std::string hosts_of(const std::vector<ListenAddress>& addresses) {
  std::vector<std::string> hosts;
  hosts.reserve(addresses.size());
  for (const ListenAddress& address : addresses) {
    hosts.push_back(address.host.empty() ? "localhost" : address.host);
  }
  return fmt::to_string(fmt::join(hosts, ","));
}

std::string seconds_of(const timeval& time) {
  return fmt::format("{}.{:06}", time.tv_sec, time.tv_usec);
}

void add_disk_stats(Persistence& persistence, std::vector<Stat>& stats) {
  const storage::Journal& journal = persistence.journal();
  const Snapshotter& snapshotter = persistence.snapshotter();
  const Snapshotter::Attempts& snapshots = snapshotter.snapshots();
  const Snapshotter::Attempts& compactions = snapshotter.compactions();
  const storage::Position synced = journal.synced();
  const storage::Position end = journal.end();
  stats.insert(stats.end(), {
                                stat("data_dir_bytes", snapshotter.folder_bytes()),
                                stat("disk_full", journal.is_full() ? 1 : 0),
                                stat("journal_bytes", end - journal.start()),
                                stat("journal_unsynced_bytes", end - synced),
                                stat("journal_syncs", journal.syncs()),
                                stat("snapshots", snapshots.finished.load()),
                                stat("snapshot_in_progress", snapshots.is_running ? 1 : 0),
                                stat("snapshot_failures", snapshots.failed.load()),
                                stat("compactions", compactions.finished.load()),
                                stat("compaction_in_progress", compactions.is_running ? 1 : 0),
                                stat("compaction_failures", compactions.failed.load()),
                            });
}

void add_cluster_stats(const ClusterView& cluster, std::vector<Stat>& stats) {
  constexpr std::array role_names{"follower", "candidate", "leader"};
  const ClusterView::Facts facts = cluster.facts();
  const auto seconds = [](replication::Time time) {
    return fmt::format("{:.6f}", std::chrono::duration<double>(time).count());
  };
  stats.insert(stats.end(),
               {
                   stat("cluster_role", role_names.at(static_cast<size_t>(facts.role))),
                   stat("cluster_ready", cluster.is_ready() ? 1 : 0),
                   stat("cluster_term", facts.state.term),
                   stat("in_sync_copies", facts.state.in_sync.size()),
                   stat("min_copies", facts.state.min_copies),
                   stat("replica_lag_bytes", facts.lag_bytes),
                   stat("commit_wait_seconds", seconds(facts.commit_wait)),
                   stat("etcd_reachable", facts.is_etcd_reachable ? 1 : 0),
                   stat("elections", cluster.elections.load()),
                   stat("full_copies", cluster.full_copies.load()),
                   stat("clock_skew_seconds", seconds(facts.clock_skew)),
                   stat("relayed_connections", cluster.relayed_connections.load()),
               });
}

}  // namespace

Counters& Statistics::add_thread() {
  const std::lock_guard lock(mutex_);
  return threads_.emplace_back();
}

LatencyRecorder& Statistics::add_latency_recorder() {
  const std::lock_guard lock(mutex_);
  return latency_recorders_.emplace_back();
}

Latencies Statistics::latencies() {
  const std::lock_guard lock(mutex_);
  Latencies total;
  for (const LatencyRecorder& recorder : latency_recorders_) {
    recorder.add_to(total);
  }
  return total;
}

std::optional<std::vector<Stat>> Statistics::report(std::string_view group) {
  const std::lock_guard lock(mutex_);
  if (group.empty()) {
    return general();
  }
  if (group == "settings") {
    return settings();
  }
  if (group == "slabs") {
    return slabs();
  }
  if (group == "sizes") {
    return std::vector{stat("sizes_status", "disabled")};
  }
  if (group == "items") {
    return items();
  }
  if (group == "rules") {
    return rules();
  }
  if (group == "collections") {
    return collections();
  }
  if (group == "cluster") {
    return members();
  }
  if (shows_keys(group)) {
    return keys_of(group);
  }
  if (group == "reset") {
    slow_log_.clear();
    for (storage::RuleTally& rule : store_.tallies()) {
      rule.conflicts = 0;
      rule.refusals = 0;
    }
    counts_at_reset_ = sum_counts();
    store_at_reset_ = store_.statistics();
    return std::vector<Stat>{};
  }
  return std::nullopt;
}

Statistics::Counts Statistics::sum_counts() const {
  Counts sums{};
  for (const Counters& counters : threads_) {
    for (size_t index = 0; index < sums.size(); ++index) {
      sums[index] += counters.read(index);
    }
  }
  return sums;
}

Statistics::Counts Statistics::counts_since_reset() const {
  Counts counts = sum_counts();
  std::ranges::transform(counts, counts_at_reset_, counts.begin(), std::minus());
  return counts;
}

storage::Statistics Statistics::store_since_reset() const {
  return store_.statistics().since(store_at_reset_);
}

std::vector<Stat> Statistics::general() const {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const storage::Statistics stored = store_since_reset();
  std::vector<Stat> stats{
      stat("pid", getpid()),
      stat("uptime", (std::chrono::steady_clock::now() - started_at_) / std::chrono::seconds(1)),
      stat("time", store_.clock().to_wall_time(store_.now())),
      stat("version", memcached_version),
      stat("saekin_version", saekin_version),
      stat("pointer_size", sizeof(void*) * CHAR_BIT),
      stat("rusage_user", seconds_of(usage.ru_utime)),
      stat("rusage_system", seconds_of(usage.ru_stime)),
      stat("threads", options_.threads),
      stat("max_connections", options_.connections_max),
      stat("curr_connections", gauges_.connections.load()),
      stat("connection_structures", gauges_.connections.load()),
      stat("accepting_conns", gauges_.paused_listeners == 0 ? 1 : 0),
      stat("limit_buffer_bytes", options_.buffer_bytes_max),
      stat("buffer_bytes", gauges_.buffer_bytes.load()),
      stat("limit_maxbytes", store_.memory_bytes()),
      stat("bytes", stored.item_bytes),
      stat("limit_kept_bytes", store_.kept_quota().limit_bytes()),
      stat("kept_bytes", store_.kept_quota().used_bytes()),
      stat("rule_change_in_progress", store_.is_changing_rules() ? 1 : 0),
      stat("curr_items", stored.items),
      stat("evictions", stored.evictions),
      stat("evicted_unfetched", stored.evicted_unfetched),
      stat("reclaimed", stored.reclaimed),
      stat("expired_unfetched", stored.reclaimed_unfetched),
      stat("get_expired", stored.met_expired),
      stat("get_flushed", stored.met_flushed),
  };
  const Counts counts = counts_since_reset();
  for (size_t index = 0; index < counts.size(); ++index) {
    stats.push_back(stat(counter_names[index], counts[index]));
  }
  if (persistence_ != nullptr) {
    add_disk_stats(*persistence_, stats);
  }
  if (cluster_ != nullptr) {
    add_cluster_stats(*cluster_, stats);
  }
  return stats;
}

std::vector<Stat> Statistics::items() const {
  const storage::Statistics stored = store_since_reset();
  if (stored.items == 0) {
    return {};
  }
  const auto of_class = [](std::string_view name, uint64_t value) {
    return stat(fmt::format("items:{}:{}", item_class, name), value);
  };
  return {
      of_class("number", stored.items),
      of_class("mem_requested", stored.item_bytes),
      of_class("evicted", stored.evictions),
      of_class("evicted_unfetched", stored.evicted_unfetched),
      of_class("reclaimed", stored.reclaimed),
      of_class("expired_unfetched", stored.reclaimed_unfetched),
      of_class("outofmemory", counts_since_reset()[static_cast<size_t>(Counter::store_no_memory)]),
  };
}

std::vector<Stat> Statistics::slabs() const {
  std::vector<Stat> stats;
  const Counts counts = counts_since_reset();
  for (const Counter counter : counters_of_a_class) {
    const auto index = static_cast<size_t>(counter);
    stats.push_back(stat(fmt::format("{}:{}", item_class, counter_names[index]), counts[index]));
  }
  stats.push_back(stat("active_slabs", 1));
  stats.push_back(stat("total_malloced", store_.memory_bytes_in_use()));
  return stats;
}

std::vector<Stat> Statistics::rules() const {
  std::vector<Stat> stats;
  for (const storage::RuleTally& rule : store_.tallies()) {
    if (!rule.is_in_effect) {
      continue;
    }
    stats.push_back(stat("entries:" + rule.name, rule.entries.load()));
    stats.push_back(stat("conflicts:" + rule.name, rule.conflicts.load()));
    stats.push_back(stat("refusals:" + rule.name, rule.refusals.load()));
    stats.push_back(stat("bytes:" + rule.name, rule.bytes()));
    if (rule.quota_bytes != 0) {
      stats.push_back(stat("quota:" + rule.name, rule.quota_bytes));
    }
  }
  return stats;
}

// The default collection has no tally of its own, which spares plain keys the counting.
std::vector<Stat> Statistics::collections() const {
  const std::shared_ptr<const storage::Collections> collections = store_.collections();
  const storage::Statistics stored = store_.statistics();
  uint64_t default_items = stored.items;
  uint64_t default_bytes = stored.item_bytes;
  for (const storage::Collection& each : collections->all()) {
    default_items -= std::min(default_items, each.tally->items.load());
    default_bytes -= std::min(default_bytes, each.tally->bytes.load());
  }
  std::vector<Stat> stats;
  for (const auto& [id, name, max_ttl, tally] : collections->all()) {
    const bool is_default = id == storage::default_collection;
    stats.push_back(stat("items:" + name.text(), is_default ? default_items : tally->items.load()));
    stats.push_back(stat("bytes:" + name.text(), is_default ? default_bytes : tally->bytes.load()));
  }
  return stats;
}

std::vector<Stat> Statistics::members() const {
  if (cluster_ == nullptr) {
    return {};
  }
  const ClusterView::Facts facts = cluster_->facts();
  std::vector<Stat> stats;
  for (const NodeAddress& address : facts.nodes) {
    const std::string& node = address.node;
    const auto in_sync = std::ranges::count(facts.state.in_sync, node, &replication::Member::node);
    stats.push_back(
        stat(node + ":address", fmt::format("{}:{}", address.peer_host, address.peer_port)));
    stats.push_back(stat(node + ":role", node == facts.state.leader ? "leader" : "follower"));
    stats.push_back(stat(node + ":in_sync", in_sync));
  }
  return stats;
}

std::vector<Stat> Statistics::settings() const {
  const bool has_tcp = options_.unix_socket.empty();
  return {
      stat("maxbytes", store_.memory_bytes()),
      stat("maxconns", options_.connections_max),
      stat("tcpport", has_tcp ? options_.port : 0),
      stat("udpport", 0),
      stat("inter", has_tcp ? hosts_of(options_.listen) : "NULL"),
      stat("domain_socket", has_tcp ? "NULL" : options_.unix_socket),
      stat("umask", fmt::format("{:o}", options_.unix_mask)),
      stat("tcp_backlog", options_.backlog),
      stat("verbosity", verbosity()),
      stat("evictions", options_.evict ? "on" : "off"),
      stat("num_threads", options_.threads),
      stat("binding_protocol", name_of(options_.protocols)),
      stat("item_size_max", options_.item_bytes_max),
      stat("idle_timeout", options_.idle_seconds_max),
      stat("data_dir", options_.data_dir.empty() ? "NULL" : options_.data_dir),
      stat("fsync", options_.sync_policy == storage::SyncPolicy::always ? "always" : "second"),
      setting("cas_enabled", true),
      setting("flush_enabled", options_.allows_flush),
      setting("dump_enabled", options_.allows_listing),
      setting("shutdown_command", options_.allows_shutdown),
      setting("auth_enabled_sasl", options_.login.is_required()),
      setting("auth_enabled_ascii", options_.login.is_required()),
      setting("ssl_enabled", options_.tls.enabled),
  };
}

}  // namespace saekin::server
