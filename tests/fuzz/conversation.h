#pragma once

#include <string>
#include <string_view>

namespace saekin {

// All that a new server with the account rules says to a client that sends `opening` whole, and
// then `requests` in pieces of this size. The replies to the opening are left out.
std::string converse(std::string_view opening, std::string_view requests, size_t piece_bytes);

// Where the stream is cut must not change the replies.
void require_same_when_split(std::string_view opening, std::string_view requests);

void require_whole_binary_replies(std::string_view replies);

}  // namespace saekin
