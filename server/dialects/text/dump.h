#pragma once

#include <memory>

#include "server/dialects/text/exchange.h"
#include "server/dialects/text/long_reply.h"

namespace saekin::server {

// Answers `dump`, which lists the items of any collection, with or without their values. If it
// returns a long reply, that writes the rest.
std::unique_ptr<LongReply> handle_dump(const TextExchange& exchange);

}  // namespace saekin::server
