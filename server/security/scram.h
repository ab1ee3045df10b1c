#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "protocol/scram.h"

namespace saekin::server {

enum class ScramHash : uint8_t { sha512, sha256, sha1 };

// The keys derived from one password. `stored_key` verifies the client's proof, and `server_key`
// lets the server prove that it also knows the password.
struct ScramKeys {
  std::string stored_key;
  std::string server_key;
};

// Key derivation is deliberately slow. It takes a few milliseconds.
ScramKeys derive_scram_keys(ScramHash hash, std::string_view user, std::string_view password);

// The state of one SCRAM login between the client's two requests. The exchange looks the same
// whether or not the user exists.
class ScramLogin {
 public:
  ScramLogin(ScramHash hash, const protocol::ScramOpening& opening);

  ScramHash hash() const { return hash_; }
  const std::string& user() const { return user_; }
  const std::string& challenge() const { return challenge_; }

  // Returns the server's final message if the client's proof matches one of `passwords`, or
  // nullopt.
  std::optional<std::string> verify(const protocol::ScramAnswer& answer,
                                    std::span<const ScramKeys> passwords) const;
  // Returns a final message for a server without users. It cannot know the password, so the message
  // fails in a client that checks it.
  std::string accept_unchecked() const;

 private:
  const ScramHash hash_;
  const std::string user_;
  const std::string header_;
  const std::string bare_opening_;
  const std::string nonce_;
  const std::string challenge_;
};

}  // namespace saekin::server
