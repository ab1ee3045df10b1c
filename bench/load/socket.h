#pragma once

#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>

#include "bench/load/settings.h"

namespace saekin::load {

// A server that owes a reply for this long has failed.
inline constexpr int silent_seconds_max = 10;

using Socket =
    asio::basic_stream_socket<asio::generic::stream_protocol, asio::io_context::executor_type>;

// These throw std::runtime_error.
Socket connect(asio::io_context& io, const Settings& settings);
[[noreturn]] void lose_connection(const asio::error_code& error);

}  // namespace saekin::load
