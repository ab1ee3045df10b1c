#pragma once

#include "protocol/binary/request.h"
#include "protocol/buffer.h"
#include "server/commands/commands.h"
#include "storage/key.h"

namespace saekin::server {

// Runs a valid or oversized request and appends its replies, if any. `key` is the request's own.
void handle_binary_request(const protocol::binary::Request& request, const storage::Key& key,
                           Commands& commands, protocol::Buffer& output);

}  // namespace saekin::server
