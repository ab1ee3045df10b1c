// Switches a binary conversation to Couchbase's dialect, which alone reaches named collections.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/binary_conversation.h"
#include "protocol/couchbase/codes.h"

namespace saekin::client {

// Throws ConnectionError if the server does not have the dialect or the bucket.
void open_bucket(BinaryConversation& conversation, const std::string& bucket,
                 const std::vector<protocol::couchbase::Feature>& features);

// Returns the bytes that start each key of the collection, or nothing if there is no such
// collection. The bucket must have been opened with the feature `collections`.
std::optional<std::string> key_prefix_of(BinaryConversation& conversation,
                                         const std::string& collection);

}  // namespace saekin::client
