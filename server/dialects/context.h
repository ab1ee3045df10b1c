#pragma once

#include "server/dialects/couchbase/bucket.h"
#include "server/execute/counters.h"
#include "server/execute/executor.h"
#include "server/execute/statistics.h"
#include "server/security/credentials.h"
#include "server/setup/options.h"

namespace saekin::server {

// The parts of the server that all threads share, and that a request may use directly.
struct Services {
  const Options& options;
  Statistics& statistics;
  Credentials& credentials;
  Bucket& bucket;
  replication::ClusterView* cluster = nullptr;  // This is null on a single node.
};

// Everything that the requests of one thread can reach. They reach the store only through the
// executor.
struct Context : Services {
  Context(const Services& services, storage::Store& store)
      : Services(services), executor(store, credentials, counters) {}

  Counters& counters = statistics.add_thread();
  Executor executor;
};

}  // namespace saekin::server
