#pragma once

#include "server/dialects/text/exchange.h"

namespace saekin::server {

// Answers `rules show`, `rules status`, `rules apply` and `rules reload`.
void handle_rules(const TextExchange& exchange);

}  // namespace saekin::server
