// The text protocol's commands on the server as a whole.

#pragma once

#include <memory>

#include "server/dialects/text/exchange.h"
#include "server/dialects/text/long_reply.h"

namespace saekin::server {

void handle_flush_all(const TextExchange& exchange);
void handle_verbosity(const TextExchange& exchange);
void handle_cache_memlimit(const TextExchange& exchange);
void handle_refresh_certs(const TextExchange& exchange);
void handle_shutdown(const TextExchange& exchange);

// If these return a long reply, that writes the rest.
std::unique_ptr<LongReply> handle_stats(const TextExchange& exchange);
std::unique_ptr<LongReply> handle_lru_crawler(const TextExchange& exchange);

}  // namespace saekin::server
