#pragma once

#include "server/dialects/couchbase/exchange.h"

namespace saekin::server::couchbase {

void lookup_in(const Exchange& exchange, const storage::Key& key);
void mutate_in(const Exchange& exchange, const storage::Key& key);

}  // namespace saekin::server::couchbase
