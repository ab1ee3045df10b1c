#include "server/cluster/settings.h"

#include <algorithm>
#include <stdexcept>

#include "server/cluster/etcd_client.h"
#include "storage/schema/rule_changes.h"

namespace saekin::server {
namespace {

bool has_rules_of_cluster(const Options& options) {
  EtcdClient etcd(options.cluster);
  try {
    const std::optional<replication::State> state = etcd.read().state;
    return state &&
           state->settings.rules_digest == digest_of(storage::describe_rules(options.rules));
  } catch (const std::runtime_error&) {
    return false;  // A node whose rules have not changed starts without etcd.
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

replication::Config protocol_config_of(const Options& options) {
  const ClusterOptions& cluster = options.cluster;
  return {.node = cluster.node,
          .format = storage::format_version,
          .settings = {digest_of(storage::describe_rules(options.rules)), options.item_bytes_max,
                       options.evict},
          .changes_settings = cluster.changes_rules,
          .creates_cluster = cluster.creates,
          .min_copies = cluster.min_copies,
          .timeout = cluster.failover_timeout};
}

storage::DataFolder::ClusterConfig load_config_of(const Options& options,
                                                  const replication::Membership& membership) {
  const bool is_confirmed = has_rules_of_cluster(options);
  const bool creates = options.cluster.creates && membership.cluster_id == 0;
  return {.may_have_single_node_data = creates || membership.cluster_id != 0,
          .may_change_rules = is_confirmed || creates || options.cluster.changes_rules,
          .may_drop_rules = is_confirmed};
}

}  // namespace saekin::server
