#pragma once

#include <string_view>

#include "server/dialects/couchbase/exchange.h"

namespace saekin::server::couchbase {

inline constexpr std::string_view sasl_mechanisms = "SCRAM-SHA512 SCRAM-SHA256 SCRAM-SHA1 PLAIN";

// An SDK always logs in. If the server needs no login, it therefore accepts any login.
void begin_login(const Exchange& exchange);
void continue_login(const Exchange& exchange);

}  // namespace saekin::server::couchbase
