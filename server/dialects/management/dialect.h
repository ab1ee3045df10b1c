#pragma once

#include <optional>
#include <string_view>

#include "protocol/buffer.h"
#include "server/dialects/context.h"
#include "server/dialects/listener_info.h"
#include "server/dialects/turn.h"

namespace saekin::server {

// Returns whether a connection's first bytes are HTTP, or nothing if more are needed to tell.
std::optional<bool> starts_as_http(std::string_view input);

// Serves one of the HTTP requests by which Couchbase's SDKs manage a bucket.
//
// A web page can make a browser send a form to any port. Every request therefore needs a login,
// even if the server has no users, and a request that a page has caused is refused.
Progress serve_management(std::string_view input, const ListenerInfo& listener_info,
                          Context& context, protocol::Buffer& output);

}  // namespace saekin::server
