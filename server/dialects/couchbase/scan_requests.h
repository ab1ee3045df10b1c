// An SDK scans each vbucket separately. The first vbucket's scan returns every key, and the others
// are empty, so that the table is walked only once.
#pragma once

#include "server/dialects/couchbase/exchange.h"

namespace saekin::server::couchbase {

void create_scan(const Exchange& exchange);
// If the turn's budget ends before any key is ready, the reply is empty and the SDK asks again.
void continue_scan(const Exchange& exchange);
void cancel_scan(const Exchange& exchange);

}  // namespace saekin::server::couchbase
