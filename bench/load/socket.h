#pragma once

#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>

#include "bench/load/settings.h"

namespace saekin::load {

// The run fails if the server leaves a request unanswered for this long.
inline constexpr int silent_seconds_max = 10;

using Socket =
    asio::basic_stream_socket<asio::generic::stream_protocol, asio::io_context::executor_type>;

// A connection that is ready for requests.
struct Link {
  Socket socket;
  std::string key_prefix{};  // This is the id of the collection, if there is one.
};

// These functions throw std::runtime_error.
Link connect(asio::io_context& io, const Settings& settings);
[[noreturn]] void lose_connection(const asio::error_code& error);

}  // namespace saekin::load
