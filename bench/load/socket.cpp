#include "bench/load/socket.h"

#include <stdexcept>
#include <vector>

#include "client/bucket.h"

namespace saekin::load {

std::string prepare_for_requests(client::BinaryConversation& conversation,
                                 const Settings& settings) {
  if (!settings.bucket) {
    return "";
  }
  // These are the features of an SDK that make the server do more for each request.
  using protocol::couchbase::Feature;
  std::vector features{Feature::mutation_tokens, Feature::json};
  if (settings.collection) {
    features.push_back(Feature::collections);
  }
  client::open_bucket(conversation, *settings.bucket, features);
  if (!settings.collection) {
    return "";
  }
  const auto prefix = client::key_prefix_of(conversation, *settings.collection);
  if (!prefix) {
    throw std::runtime_error("the server has no collection " + *settings.collection);
  }
  return *prefix;
}

Link connect(asio::io_context& io, const Settings& settings) {
  client::BinaryConversation conversation(settings.target);
  std::string key_prefix = prepare_for_requests(conversation, settings);
  // Asio needs a socket's protocol only to open it.
  const asio::generic::stream_protocol any_protocol(AF_UNSPEC, 0);
  return {Socket(io, any_protocol, conversation.connection().release()), std::move(key_prefix)};
}

void lose_connection(const asio::error_code& error) {
  throw std::runtime_error("lost the connection to the server: " + error.message());
}

}  // namespace saekin::load
