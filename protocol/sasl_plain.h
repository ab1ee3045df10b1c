#pragma once

#include <optional>
#include <string_view>

namespace saekin::protocol {

struct Login {
  std::string_view user;
  std::string_view password;
};

// Reads RFC 4616's IDENTITY NUL USER NUL PASSWORD. The identity is whom the user wants to act as.
// All users have the same rights, so it is passed over.
std::optional<Login> parse_sasl_plain(std::string_view message);

}  // namespace saekin::protocol
