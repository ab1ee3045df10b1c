#pragma once

#include "server/dialects/couchbase/exchange.h"

namespace saekin::server::couchbase {

// Runs a valid request that needs the bucket, and names no document.
void handle_bucket_request(const Exchange& exchange);

}  // namespace saekin::server::couchbase
