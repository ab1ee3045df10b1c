#include "server/cluster/settings.h"

#include <algorithm>
#include <stdexcept>

#include "server/cluster/etcd_client.h"
#include "storage/schema/rule_comparison.h"

namespace saekin::server {
namespace {

std::optional<uint64_t> digest_in_etcd(const ClusterOptions& options) {
  EtcdClient etcd(options);
  try {
    const std::optional<replication::State> state = etcd.read().state;
    return state ? std::optional(state->settings.rules_digest) : std::nullopt;
  } catch (const std::runtime_error&) {
    return std::nullopt;  // A node whose rules have not changed starts without etcd.
  }
}

}  // namespace

uint64_t digest_of(std::vector<std::string> rules) {
  std::ranges::sort(rules);
  uint64_t digest = 0;
  for (const std::string& rule : rules) {
    digest = storage::hash_key(rule, digest);
  }
  return digest;
}

replication::Config protocol_config_of(const Options& options, bool has_applied_rules) {
  const ClusterOptions& cluster = options.cluster;
  const uint64_t digest = has_applied_rules ? replication::Settings::applied_rules
                                            : digest_of(storage::describe_rules(options.rules));
  return {.node = cluster.node,
          .format = storage::format_version,
          .settings = {digest, options.item_bytes_max, options.evict},
          .changes_settings = cluster.changes_rules,
          .creates_cluster = cluster.creates,
          .min_copies = cluster.min_copies,
          .timeout = cluster.failover_timeout};
}

void note_applied_rules(const ClusterOptions& options) {
  EtcdClient(options).update([](replication::State& state) {
    state.settings.rules_digest = replication::Settings::applied_rules;
  });
}

storage::ClusterStart load_config_of(const Options& options,
                                     const replication::Membership& membership) {
  const std::optional<uint64_t> digest = digest_in_etcd(options.cluster);
  const bool is_confirmed = digest == digest_of(storage::describe_rules(options.rules));
  const bool creates = options.cluster.creates && membership.cluster_id == 0;
  return {.may_have_single_node_data = creates || membership.cluster_id != 0,
          .may_change_rules = is_confirmed || creates || options.cluster.changes_rules,
          .etcd_confirms_rules = is_confirmed,
          .etcd_says_rules_were_applied = digest == replication::Settings::applied_rules};
}

}  // namespace saekin::server
