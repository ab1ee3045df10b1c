#pragma once

#include "server/dialects/couchbase/exchange.h"

namespace saekin::server::couchbase {

// Runs a valid request that names a document.
void handle_document_request(const Exchange& exchange, const storage::Key& key);

}  // namespace saekin::server::couchbase
