#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "cli/remote/server.h"
#include "client/binary_conversation.h"

namespace saekin::cli {

using protocol::binary::Frame;
using protocol::binary::Opcode;
using protocol::binary::Status;

// Sends binary requests for keys in any collection. A request uses Couchbase's dialect only if it
// needs to, because that dialect makes every item that it writes a kept item.
class Documents {
 public:
  explicit Documents(const Server& server) : server_(server) {}

  bool has_collection(const std::string& collection);

  // Queues the request, and returns the conversation on which its reply will arrive. Throws a
  // Failure if the collection does not exist. The first use of a collection makes a request of its
  // own, so use has_collection() before a pipeline.
  client::BinaryConversation& queue(const std::string& collection, Frame request,
                                    bool is_kept = false);
  // The reply's views are valid until the next call.
  Frame call(const std::string& collection, const Frame& request);
  // Returns nothing on a miss, and throws a Failure if the server refuses.
  std::optional<std::string> get(const std::string& collection, std::string_view key);

 private:
  client::BinaryConversation& in_bucket();

  const Server& server_;
  std::optional<client::BinaryConversation> plain_;
  std::optional<client::BinaryConversation> in_bucket_;
  std::map<std::string, std::string> key_prefixes_{{"", std::string(1, '\0')}};
};

// Returns why the key cannot be sent, or nothing if it can.
std::optional<std::string> fault_in_key(std::string_view key);

// Returns in words why the server has not done what was asked.
std::string explain(const Frame& reply);
// Whether an add has failed only because the key has an item.
bool says_key_exists(const Frame& reply);
// Whether a rule has refused a write, which it might accept if the other items were different.
bool may_be_conflict(const Frame& reply);
// Throws a Failure that names the key, unless the reply reports a success.
void require_success(const Frame& reply, std::string_view key);

}  // namespace saekin::cli
