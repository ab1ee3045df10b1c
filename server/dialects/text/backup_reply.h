#pragma once

#include <memory>

#include "server/dialects/text/exchange.h"
#include "server/dialects/text/long_reply.h"

namespace saekin::server {

// Answers `backup` with the files of the data folder. If it returns a long reply, that writes the
// rest.
std::unique_ptr<LongReply> handle_backup(const TextExchange& exchange);

}  // namespace saekin::server
