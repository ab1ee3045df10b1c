#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "protocol/scram.h"

namespace saekin::server {

enum class ScramHash : uint8_t { sha512, sha256, sha1 };

// What checks a client's proof of one password, and what proves the server's knowledge of it.
struct ScramKeys {
  std::string stored_key;
  std::string server_key;
};

// Takes some milliseconds, by design.
ScramKeys derive_scram_keys(ScramHash hash, std::string_view user, std::string_view password);

// One login, between its two requests. It goes the same way whether or not the user exists.
class ScramLogin {
 public:
  ScramLogin(ScramHash hash, const protocol::ScramOpening& opening);

  ScramHash hash() const { return hash_; }
  const std::string& user() const { return user_; }
  const std::string& challenge() const { return challenge_; }

  // The last message, if the answer proves one of the user's passwords.
  std::optional<std::string> verify(const protocol::ScramAnswer& answer,
                                    std::span<const ScramKeys> passwords) const;

 private:
  const ScramHash hash_;
  const std::string user_;
  const std::string header_;
  const std::string bare_opening_;
  const std::string nonce_;
  const std::string challenge_;
};

}  // namespace saekin::server
