#pragma once

#include "server/dialects/couchbase/bucket.h"
#include "server/dialects/value_gap.h"
#include "server/execute/counters.h"
#include "server/execute/executor.h"
#include "server/execute/request_watch.h"
#include "server/execute/rule_requests.h"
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
  RuleRequests& rule_requests;
  Persistence* persistence = nullptr;  // This is null without a data folder.
  ClusterView* cluster = nullptr;      // This is null on a single node.
};

// Everything that the requests of one thread can reach. They reach the items only through the
// executor.
struct Context : Services {
  Context(const Services& services, storage::Store& store)
      : Services(services), executor(store, credentials, counters) {}

  // Returns why the client may not have this group of statistics, or null.
  const storage::Cause* cause_to_refuse_stats(std::string_view group) {
    const bool is_reset = group == "reset";
    if (!is_reset && !Statistics::shows_keys(group)) {
      return nullptr;
    }
    if (!executor.may_administer(is_reset ? Duty::change : Duty::inspect)) {
      return &storage::causes::administration_denied;
    }
    return is_reset || options.allows_listing ? nullptr : &storage::causes::listing_forbidden;
  }

  Counters& counters = statistics.add_thread();
  Executor executor;
  RequestWatch watch{options, statistics, executor, counters};
  ValueGap value_gap;
};

}  // namespace saekin::server
