#pragma once

#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>

#include "bench/load/settings.h"
#include "client/binary_conversation.h"

namespace saekin::load {

using Socket =
    asio::basic_stream_socket<asio::generic::stream_protocol, asio::io_context::executor_type>;

// A connection that is ready for requests.
struct Link {
  Socket socket;
  std::string key_prefix{};  // This is the id of the collection, if there is one.
};

// These functions throw std::runtime_error.

// Opens the bucket if the settings name one, and returns the prefix of the keys.
std::string prepare_for_requests(client::BinaryConversation& conversation,
                                 const Settings& settings);
Link connect(asio::io_context& io, const Settings& settings);
[[noreturn]] void lose_connection(const asio::error_code& error);

}  // namespace saekin::load
