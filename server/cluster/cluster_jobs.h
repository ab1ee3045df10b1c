// The commands with which an operator examines and changes a cluster. Each throws
// std::runtime_error if it fails.

#pragma once

#include <ostream>

#include "server/setup/options.h"

namespace saekin::server {

void run_cluster_job(const Options& options, std::ostream& out);

// Refuses --change-rules if the cluster is running, or this node is not in sync. Call it before the
// load, which rewrites the folder for the new rules.
void check_change_of_rules(const Options& options);

// Asks the node that the options describe whether it is ready, as /ready would say.
void check_readiness(const Options& options);

}  // namespace saekin::server
