#pragma once

#include <string>
#include <string_view>

namespace saekin {

// Starts a new server with the account rules. Sends it `opening` in one piece, and then `requests`
// in pieces of `piece_bytes`. Returns the replies to `requests` only.
std::string converse(std::string_view opening, std::string_view requests, size_t piece_bytes);

// Checks that the requests get the same replies when they are split into pieces.
void require_same_when_split(std::string_view opening, std::string_view requests,
                             std::string_view replies);

// Sends the requests in Couchbase's dialect, and checks that every reply is whole.
void converse_with_bucket(bool has_collections, std::string_view requests);

void require_whole_binary_replies(std::string_view replies);

}  // namespace saekin
