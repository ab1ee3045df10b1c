#include "server/monitoring/metrics.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <map>
#include <string>
#include <string_view>

#include "server/setup/version.h"

namespace saekin::server {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricFamily;
using prometheus::MetricType;

// Defines one metric family. The exported name is `saekin_` followed by `name`.
struct Definition {
  struct Series {
    std::string statistic;
    std::string label_value{};
  };

  MetricType type;
  std::string name;
  std::string help;
  std::vector<Series> series{};
  std::string label{};
};

constexpr MetricType counter = MetricType::Counter;
constexpr MetricType gauge = MetricType::Gauge;

std::vector<Definition> general_definitions() {
  return {
      {counter,
       "commands_total",
       "Requests, with each key of a multiget counted",
       {{"cmd_get", "get"},
        {"cmd_set", "set"},
        {"cmd_touch", "touch"},
        {"cmd_flush", "flush"},
        {"cmd_delete", "delete"},
        {"cmd_incr", "incr"},
        {"cmd_decr", "decr"}},
       "command"},
      {counter,
       "hits_total",
       "Requests that found their key",
       {{"get_hits", "get"},
        {"touch_hits", "touch"},
        {"delete_hits", "delete"},
        {"incr_hits", "incr"},
        {"decr_hits", "decr"},
        {"cas_hits", "cas"}},
       "command"},
      {counter,
       "misses_total",
       "Requests that did not find their key",
       {{"get_misses", "get"},
        {"touch_misses", "touch"},
        {"delete_misses", "delete"},
        {"incr_misses", "incr"},
        {"decr_misses", "decr"},
        {"cas_misses", "cas"}},
       "command"},
      {counter, "cas_mismatches_total", "Writes whose CAS was out of date", {{"cas_badval"}}},
      {counter,
       "refused_writes_total",
       "Writes refused for want of room",
       {{"store_too_large", "too_large"},
        {"store_no_memory", "no_memory"},
        {"disk_full_refusals", "disk_full"}},
       "cause"},
      {gauge, "items", "Items stored", {{"curr_items"}}},
      {gauge, "item_bytes", "What the items take", {{"bytes"}}},
      {gauge, "memory_used_bytes", "The part of -m in use", {{"total_malloced"}}},
      {gauge, "memory_limit_bytes", "The limit, -m", {{"limit_maxbytes"}}},
      {gauge, "kept_bytes", "What cannot be evicted", {{"kept_bytes"}}},
      {gauge, "kept_limit_bytes", "Where writes of kept items are refused", {{"limit_kept_bytes"}}},
      {gauge, "buffer_bytes", "Unfinished requests and unsent replies", {{"buffer_bytes"}}},
      {gauge, "buffer_limit_bytes", "The limit, --buffer-limit", {{"limit_buffer_bytes"}}},
      {counter, "evictions_total", "Items evicted", {{"evictions"}}},
      {counter, "reclaimed_total", "Expired and flushed items reclaimed", {{"reclaimed"}}},
      {gauge, "connections", "Connections open", {{"curr_connections"}}},
      {gauge, "connections_limit", "The limit, -c", {{"max_connections"}}},
      {counter, "connections_accepted_total", "Connections accepted", {{"total_connections"}}},
      {counter,
       "connections_dropped_total",
       "Connections that the server turned away or closed",
       {{"rejected_connections", "limit"},
        {"stalled_connections_closed", "stalled"},
        {"idle_kicks", "idle"},
        {"ssl_handshake_errors", "tls"}},
       "cause"},
      {counter,
       "batches_total",
       "Batches that clients have sent",
       {{"batches_ok", "ok"},
        {"batches_retried", "retried"},
        {"batches_conflict", "conflict"},
        {"batches_invalid", "invalid"},
        {"batches_too_large", "too_large"},
        {"batches_full", "full"}},
       "outcome"},
      {counter, "login_failures_total", "Logins that failed", {{"auth_errors"}}},
      {counter,
       "permission_denials_total",
       "Requests beyond a user's rights",
       {{"permission_denials"}}},
      {counter, "slow_requests_total", "Entries added to the slow log", {{"slow_requests"}}},
      {gauge,
       "rule_change_in_progress",
       "1 while new rules are being built",
       {{"rule_change_in_progress"}}},
      {counter,
       "network_bytes_total",
       "Bytes of requests and replies",
       {{"bytes_read", "in"}, {"bytes_written", "out"}},
       "direction"},
      {counter,
       "cpu_seconds_total",
       "Processor time of the whole process",
       {{"rusage_user", "user"}, {"rusage_system", "system"}},
       "mode"},
      {gauge, "uptime_seconds", "Time since the start", {{"uptime"}}},
      {counter, "journal_bytes_total", "Bytes journaled", {{"journal_bytes"}}},
      {gauge,
       "journal_unsynced_bytes",
       "What a power cut could lose",
       {{"journal_unsynced_bytes"}}},
      {counter, "journal_syncs_total", "Syncs of the journal", {{"journal_syncs"}}},
      {gauge, "data_dir_bytes", "The size of the data folder", {{"data_dir_bytes"}}},
      {gauge, "disk_full", "1 while writes are refused for want of disk space", {{"disk_full"}}},
      {counter,
       "snapshots_total",
       "Snapshots that have ended",
       {{"snapshots", "taken"}, {"snapshot_failures", "failed"}},
       "result"},
      {gauge, "snapshot_in_progress", "1 during a snapshot", {{"snapshot_in_progress"}}},
      {counter,
       "compactions_total",
       "Compactions of the data folder that have ended",
       {{"compactions", "finished"}, {"compaction_failures", "failed"}},
       "result"},
      {gauge, "compaction_in_progress", "1 during a compaction", {{"compaction_in_progress"}}},
  };
}

std::vector<Definition> cluster_definitions() {
  return {
      {gauge,
       "cluster_role",
       "1 for the role that the node has",
       {{"is_leader", "leader"}, {"is_candidate", "candidate"}, {"is_follower", "follower"}},
       "role"},
      {gauge, "cluster_ready", "1 while /ready succeeds", {{"cluster_ready"}}},
      {gauge, "cluster_term", "The latest term that the node has seen", {{"cluster_term"}}},
      {gauge, "in_sync_copies", "Nodes that hold every committed write", {{"in_sync_copies"}}},
      {gauge, "min_copies", "Below this, nothing is served", {{"min_copies"}}},
      {gauge,
       "replica_lag_bytes",
       "How far this follower, or a leader's slowest, is behind",
       {{"replica_lag_bytes"}}},
      {gauge,
       "commit_wait_seconds",
       "How long a write has been waiting for a member",
       {{"commit_wait_seconds"}}},
      {gauge, "etcd_reachable", "1 if etcd answered the last request", {{"etcd_reachable"}}},
      {counter, "elections_total", "Elections that the node has won", {{"elections"}}},
      {counter, "full_copies_total", "Full copies that the node has received", {{"full_copies"}}},
      {gauge, "clock_skew_seconds", "The wall clock minus the leader's", {{"clock_skew_seconds"}}},
      {gauge,
       "relayed_connections",
       "Clients that are relayed to the leader",
       {{"relayed_connections"}}},
  };
}

// Adds one series to `definition` for each statistic that is named KIND:NAME.
Definition by_name(const std::string& label, std::string_view kind, const std::vector<Stat>& stats,
                   Definition definition) {
  definition.label = label;
  for (const Stat& stat : stats) {
    if (stat.name.starts_with(kind)) {
      definition.series.push_back({label + ' ' + stat.name, stat.name.substr(kind.size())});
    }
  }
  return definition;
}

std::vector<Definition> named_definitions(const std::vector<Stat>& rules,
                                          const std::vector<Stat>& collections) {
  return {
      by_name("rule", "entries:", rules,
              {gauge, "rule_entries", "Keys or index entries under a rule"}),
      by_name("rule", "conflicts:", rules,
              {counter, "rule_conflicts_total", "Writes in conflict with a rule"}),
      by_name("rule", "refusals:", rules,
              {counter, "rule_refusals_total", "Other refusals by a rule"}),
      by_name("rule", "bytes:", rules,
              {gauge, "rule_bytes", "What a rule's items or entries take"}),
      by_name("rule", "quota:", rules,
              {gauge, "rule_quota_bytes", "The quota of a record or a kept prefix"}),
      by_name("collection", "items:", collections,
              {gauge, "collection_items", "Items in a collection"}),
      by_name("collection", "bytes:", collections,
              {gauge, "collection_bytes", "What a collection's items take"}),
  };
}

// A series is omitted if the server does not report its statistic.
MetricFamily family_of(const Definition& definition,
                       const std::map<std::string, std::string>& values) {
  MetricFamily family{"saekin_" + definition.name, definition.help, definition.type, {}};
  for (const auto& [statistic, label_value] : definition.series) {
    if (const auto found = values.find(statistic); found != values.end()) {
      ClientMetric& metric = family.metric.emplace_back();
      (definition.type == counter ? metric.counter.value : metric.gauge.value) =
          std::stod(found->second);
      if (!definition.label.empty()) {
        metric.label.push_back({definition.label, label_value});
      }
    }
  }
  return family;
}

MetricFamily histogram_of(const Latencies& latencies) {
  const auto& bounds = Latencies::bounds_microseconds;
  ClientMetric metric;
  metric.histogram.sample_sum = std::chrono::duration<double>(latencies.sum).count();
  for (size_t index = 0; index < latencies.turns.size(); ++index) {
    metric.histogram.sample_count += latencies.turns[index];
    const double bound = index < bounds.size() ? static_cast<double>(bounds[index]) / 1e6
                                               : std::numeric_limits<double>::infinity();
    metric.histogram.bucket.push_back({metric.histogram.sample_count, bound});
  }
  return {"saekin_reply_latency_seconds",
          "From reading a batch of requests to sending its replies, with any wait for the disk",
          MetricType::Histogram,
          {metric}};
}

}  // namespace

std::vector<MetricFamily> Metrics::Collect() const {
  std::map<std::string, std::string> values;
  const auto read = [&](std::string_view group, const std::string& heading) {
    const auto rules_lock = statistics_.rules_lock().share();
    std::vector<Stat> stats = statistics_.report(group).value();
    for (const auto& [name, value] : stats) {
      values[heading + name] = value;
    }
    return stats;
  };
  read("", "");
  read("slabs", "");
  const std::vector<Stat> rules = read("rules", "rule ");
  const std::vector<Stat> collections = read("collections", "collection ");
  values["one"] = "1";
  // memcached's statistics do not include these totals.
  for (const std::string command : {"delete", "incr", "decr"}) {
    values["cmd_" + command] = std::to_string(std::stoull(values.at(command + "_hits")) +
                                              std::stoull(values.at(command + "_misses")));
  }

  if (const auto role = values.find("cluster_role"); role != values.end()) {
    for (const std::string name : {"leader", "candidate", "follower"}) {
      values["is_" + name] = role->second == name ? "1" : "0";
    }
  }

  std::vector<Definition> definitions = general_definitions();
  std::ranges::move(cluster_definitions(), std::back_inserter(definitions));
  definitions.push_back(
      {gauge, "build_info", "Always 1", {{"one", std::string(saekin_version)}}, "version"});
  std::ranges::move(named_definitions(rules, collections), std::back_inserter(definitions));

  std::vector<MetricFamily> families{histogram_of(statistics_.latencies())};
  for (const Definition& definition : definitions) {
    if (MetricFamily family = family_of(definition, values); !family.metric.empty()) {
      families.push_back(std::move(family));
    }
  }
  return families;
}

}  // namespace saekin::server
