#pragma once

#include "server/dialects/couchbase/exchange.h"

namespace saekin::server::couchbase {

// Runs a valid request that needs no bucket.
void handle_connection_request(const Exchange& exchange);

}  // namespace saekin::server::couchbase
