#pragma once

#include <string_view>

#include "server/dialects/couchbase/exchange.h"

namespace saekin::server::couchbase {

inline constexpr std::string_view sasl_mechanisms = "SCRAM-SHA512 SCRAM-SHA256 SCRAM-SHA1 PLAIN";

// The SDK always logs in. So if the server needs no login, the first request of any succeeds.
void begin_login(const Exchange& exchange);
void continue_login(const Exchange& exchange);

}  // namespace saekin::server::couchbase
