// Decides under which rules a start loads its folder, and whether a cluster's node may use it.

#pragma once

#include <optional>
#include <string>

#include "storage/engine/engine.h"

namespace saekin::storage {

struct Verification;

// What the options and etcd allow a cluster's node to do with its folder.
struct ClusterStart {
  bool may_have_single_node_data = false;
  bool may_change_rules = false;
  // The rules of this start are the cluster's, so the folder's other rules may be dropped.
  bool etcd_confirms_rules = false;
  // The rules have been changed on the running cluster, so the folder has them.
  bool etcd_says_rules_were_applied = false;
};

// Gives an empty store the folder's rules in place of its own, if those were applied to a running
// server later. Returns whether it has done so.
bool adopt_newer_rules(const Verification& verification, Engine& engine, bool may_drop_rules,
                       const std::optional<ClusterStart>& cluster);

// Throws std::runtime_error if the node must not load the folder under these rules.
void check_suits_cluster(const Verification& verification, const std::string& path,
                         const Schema& schema, const ClusterStart& cluster);

}  // namespace saekin::storage
