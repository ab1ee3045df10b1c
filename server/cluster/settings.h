// Translates the server's options for the protocol and for the data folder.

#pragma once

#include "server/replication/self.h"
#include "server/setup/options.h"
#include "storage/recovery/start_conditions.h"

namespace saekin::server {

// The rules are as describe_rules() gives them. Their order makes no difference.
uint64_t digest_of(std::vector<std::string> rules);

// `has_applied_rules` says that the node has loaded rules that were applied to a running server.
replication::Config protocol_config_of(const Options& options, bool has_applied_rules = false);

// Tells etcd that the journal has the cluster's rules from now on. A leader does this before it
// commits new rules. It blocks, and throws std::runtime_error if it fails.
void note_applied_rules(const ClusterOptions& options);

// Says what a node's load may do. A load under new rules rewrites the folder, so this first asks
// etcd whether those are the cluster's.
storage::ClusterStart load_config_of(const Options& options,
                                     const replication::Membership& membership);

}  // namespace saekin::server
