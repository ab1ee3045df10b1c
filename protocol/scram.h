// The messages of RFC 5802, without channel binding. The views point into the message.

#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace saekin::protocol {

struct ScramOpening {
  std::string_view header;  // which the answer repeats, in base64
  std::string_view bare;    // all that follows the header
  std::string user;
  std::string_view nonce;  // unlike the RFC's it may hold spaces, as the Couchbase SDK's does
};

struct ScramAnswer {
  std::string_view without_proof;
  std::string header;
  std::string_view nonce;
  std::string proof;
};

// Nothing if the message is malformed.
std::optional<ScramOpening> parse_scram_opening(std::string_view message);
std::optional<ScramAnswer> parse_scram_answer(std::string_view message);

std::string scram_challenge(std::string_view nonce, std::string_view salt, int iterations);
std::string scram_verdict(std::string_view server_signature);

}  // namespace saekin::protocol
