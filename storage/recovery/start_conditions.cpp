#include "storage/recovery/start_conditions.h"

#include <stdexcept>

#include "storage/recovery/verification.h"
#include "storage/schema/catalog.h"
#include "storage/schema/rule_comparison.h"

namespace saekin::storage {
namespace {

// The folder's rules are newer if they were applied over the same rules that this start was given,
// or if it was given none.
bool are_newer_than_given(const Verification& verification, const Schema& given_rules,
                          bool may_drop_rules) {
  if (!verification.has_applied_rules()) {
    return false;
  }
  return given_rules.empty() ? !may_drop_rules
                             : verification.catalog->applied_over == digest_of_catalog(given_rules);
}

// Each node has a rules file of its own, so that file says nothing about which rules are newer.
bool are_newer_in_cluster(const Verification& verification, const ClusterStart& cluster) {
  return !cluster.may_change_rules &&
         (verification.has_applied_rules() || cluster.etcd_says_rules_were_applied);
}

}  // namespace

bool adopt_newer_rules(const Verification& verification, Engine& engine, bool may_drop_rules,
                       const std::optional<ClusterStart>& cluster) {
  const bool are_newer =
      cluster && verification.is_of_cluster()
          ? are_newer_in_cluster(verification, *cluster)
          : are_newer_than_given(verification, engine.rules.schema(), may_drop_rules);
  if (are_newer) {
    engine.reset_rules(verification.catalog.value_or(Schema()));
  }
  return are_newer;
}

void check_suits_cluster(const Verification& verification, const std::string& path,
                         const Schema& schema, const ClusterStart& cluster) {
  if (verification.has_single_node_data() && !cluster.may_have_single_node_data) {
    throw std::runtime_error(
        path +
        " holds a single node's data. Nothing was changed; start a new cluster from it with"
        " --cluster-init, or give an empty folder to join a cluster");
  }
  if (verification.is_of_cluster() && !cluster.may_change_rules &&
      verification.rules != describe_rules(schema)) {
    throw std::runtime_error(
        path +
        " was written under other rules, and etcd does not confirm the new ones. Nothing was"
        " changed; give the cluster's rules, or stop all nodes and start one with --change-rules");
  }
}

}  // namespace saekin::storage
