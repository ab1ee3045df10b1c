#pragma once

#include <string_view>

#include "protocol/http/message.h"
#include "server/dialects/context.h"
#include "server/dialects/listener_info.h"

namespace saekin::server::management {

// Answers a request whose login has been accepted.
protocol::http::Response answer(const protocol::http::Request& request,
                                const ListenerInfo& listener_info, Context& context);

protocol::http::Response error(protocol::http::Status status, std::string_view text);

}  // namespace saekin::server::management
