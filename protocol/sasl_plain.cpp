#include "protocol/sasl_plain.h"

#include <algorithm>

namespace saekin::protocol {

std::optional<Login> parse_sasl_plain(std::string_view message) {
  if (std::ranges::count(message, '\0') != 2) {
    return std::nullopt;
  }
  message.remove_prefix(message.find('\0') + 1);
  const size_t separator = message.find('\0');
  return Login{.user = message.substr(0, separator), .password = message.substr(separator + 1)};
}

}  // namespace saekin::protocol
